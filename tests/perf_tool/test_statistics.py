"""The gate's statistics, on seeded data and a made-up clock."""

import math
import random
import unittest

import support  # noqa: F401 - puts the tool on the path

# isort: split
from stoa_perf.judging import stats
from stoa_perf.judging.gate import THRESHOLD
from stoa_perf.running.pairing import run_pairs


class NoisyMachine:
    """Its speed drifts, each run scatters, and one run in ten meets another job's burst."""

    def __init__(self, seed, slowdown, scatter=0.1, length=0.4):
        self.random, self.now, self.drift = random.Random(seed), 0.0, 0.0
        self.lengths, self.scatter, self.order = (length, length * slowdown), scatter, []

    def run(self, side, _pair):
        self.drift = 0.95 * self.drift + self.random.gauss(0, 0.05)
        burst = self.random.uniform(1.3, 2.5) if self.random.random() < 0.1 else 1
        noise = math.exp(self.drift + self.random.gauss(0, self.scatter))
        seconds = self.lengths[side] * burst * noise
        self.now += seconds + 0.1
        self.order.append(side)
        return seconds

    def gate(self):
        self.pairs = []
        for pair in run_pairs(self.run, 85, clock=lambda: self.now):
            self.pairs.append(pair)
            if stats.is_settled([self.pairs], THRESHOLD):
                break
        return stats.paired_ratio(self.pairs).slower(THRESHOLD)


class Statistics(unittest.TestCase):
    def test_t_quantiles_match_the_tables(self):
        table = {(0.95, 1): 12.706, (0.98, 2): 6.965, (0.99, 5): 4.032, (0.999, 30): 3.646}
        for (confidence, freedom), value in table.items():
            self.assertAlmostEqual(stats.t_quantile(confidence, freedom), value, places=3)

    def test_intervals_cover_the_truth_as_often_as_they_claim(self):
        draw = random.Random(1).lognormvariate
        for count in (3, 8, 30):
            samples = (
                [(draw(0, 0.2), 1.1 * draw(0, 0.2)) for _ in range(count)] for _ in range(2000)
            )
            covered = sum(r.low < 1.1 < r.high for r in map(stats.paired_ratio, samples))
            self.assertAlmostEqual(covered / 2000, stats.CONFIDENCE, delta=0.012)

    def test_15_percent_is_flagged_within_90_seconds(self):
        machines = [NoisyMachine(seed, 1.15) for seed in range(200)]
        self.assertGreaterEqual(sum(machine.gate() for machine in machines), 194)
        self.assertLess(max(machine.now for machine in machines), 90)

    def test_a_build_rarely_fails_against_itself_however_noisy_the_machine(self):
        for scatter in (0.02, 0.1, 0.3):
            self.assertLessEqual(sum(NoisyMachine(s, 1, scatter).gate() for s in range(200)), 4)

    def test_a_clear_answer_comes_early(self):
        for slowdown in (0.5, 2):
            machine = NoisyMachine(3, slowdown, scatter=0.02)
            self.assertEqual(machine.gate(), slowdown > 1)
            self.assertLess(len(machine.pairs), 15)

    def test_sides_take_turns_to_go_first_and_long_runs_still_get_three_pairs(self):
        machine = NoisyMachine(4, 1, length=100)
        machine.gate()
        self.assertEqual(machine.order, [0, 1, 1, 0, 0, 1])

    def test_one_wild_run_does_not_move_the_estimate(self):
        self.assertAlmostEqual(stats.paired_ratio([(1, 1.02)] * 9 + [(1, 40)]).value, 1.02)


if __name__ == "__main__":
    unittest.main()
