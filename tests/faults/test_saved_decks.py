"""A deck gives the clean deck's result, however it was saved or typed."""

import re
import unittest

from harness import DECKS, StoaTest

CLEAN = (DECKS / "box.in").read_text().replace("nlim = 40", "nlim = 4")


def values(change, text=CLEAN):
    return re.sub(r"(?m)^(\w+ = )(.*)$", lambda m: m[1] + change(m[2]), text)


def encoded(encoding):
    return ("# Größe: 2 µm\r\n" + CLEAN.replace("\n", "\r\n")).encode(encoding)


SAVED = {
    "windows": encoded("cp1252"),
    "byte-order mark": encoded("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs, indents, no last newline": re.sub(r"(?m)^", " \t", CLEAN)
    .replace(" = ", "\t=\t")
    .rstrip(),
    "ini headers": re.sub(r"<(.*)>", r"[ \1 ]", CLEAN),
    "upper case": CLEAN.upper().replace("= BOX", "= box"),
    "quotes": values(lambda value: f'"{value}"'),
    "pasted from a paper": values(lambda v: f"“{v}”")
    .replace("-0", "−0")
    .replace(" = ", "\u00a0=\u00a0"),
    "integers as reals": values(lambda v: v + ".0" if v.isdigit() else v).replace("32.0", "3.2e1"),
    "fortran exponents": CLEAN.replace("cfl = 0.3", "cfl = 3d-1"),
    "long lines": values(lambda value: value + " " * 300 + "# " + "x" * 5000),
    "continuation": CLEAN.replace("0.2, 0.05", "0.2, & # more\n  0.05").replace(
        "= vl2", "= vl&\n2"
    ),
    "continuation into nothing": CLEAN.replace("cfl = 0.3", "cfl = 0.3 &\n") + "id = out0 &",
    "repeated keys": CLEAN.replace("gamma = 1.4", "gamma = 2") + "<hydro>\ngamma = 1.4\n",
    "free text": "<comment>\nno equals sign: here\nnx1 = 7\n" + CLEAN + "<par_end>\n\0junk",
}


class SavedDecks(StoaTest):
    def run_text(self, text, *arguments, **options):
        deck = self.scratch() / "saved.in"
        deck.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.stoa(deck, *arguments, **options)

    def test_every_form_gives_the_clean_result(self):
        clean = self.run_text(CLEAN)
        for name, text in SAVED.items():
            with self.subTest(name):
                run = self.run_text(text)
                self.assertEqual((run.hash, run.history), (clean.hash, clean.history))

    def test_wide_text_is_refused_with_the_cure(self):
        for encoding in ("utf-16", "utf-16-be", "utf-32"):
            run = self.run_text(encoded(encoding), expect=2)
            self.assertRegex(run.stderr, "saved.in:1: NUL bytes.*UTF-16.*save the deck as UTF-8")

    def test_the_command_line_takes_the_same_forms(self):
        plain = ["parthenon/time/cfl=0.2", "hydro/riemann=hllc", "parthenon/time/nlim=3"]
        typed = ["Parthenon/Time/CFL = 2d-1", "hydro/riemann='HLLC'", "parthenon/time/nlim=3.0\r"]
        expected = self.run_text(CLEAN, *plain).hash
        self.assertNotEqual(expected, self.run_text(CLEAN).hash)
        self.assertEqual(
            self.run_text(CLEAN, *typed, "hydro/calc_dt_hyp=Yes", ranks=2).hash, expected
        )

    def test_a_value_with_a_tail_stops_all_ranks_with_one_message(self):
        text = CLEAN.replace("nx1 = 32", "nx1 = 32abc")
        line = text.splitlines().index("nx1 = 32abc") + 1
        run = self.run_text(text.replace("\n", "\r\n"), ranks=3, expect=2)
        self.assertEqual(run.stderr.count(f"saved.in:{line}: parthenon/mesh/nx1 = 32abc"), 1)

    def test_unknown_keys_get_a_suggestion_and_fail_a_strict_run(self):
        text = CLEAN.replace("derefine_count", "deref_count")
        run = self.run_text(text, "parthenon/mesh/nlim=5")
        self.assertRegex(run.stderr, r"saved\.in:\d+: parthenon/mesh/deref_count.*derefine_count")
        self.assertRegex(run.stderr, r"command line: parthenon/mesh/nlim.*parthenon/time/nlim")
        self.run_text(text, "--strict", expect=2)
        self.assertEqual(self.run_text(SAVED["free text"], "--strict").stderr, "")

    def test_a_criterion_past_a_gap_is_named_wherever_it_stands(self):
        criterion = "<parthenon/refinement{}>\nmethod = derivative_order_1\nfield = cons\n"
        for numbers in ((0, 2), (2, 0)):
            with self.subTest(numbers):
                run = self.run_text(CLEAN + "".join(map(criterion.format, numbers)), "-n")
                (warning,) = run.stderr.splitlines()
                self.assertRegex(warning, "refinement2/method.*no <parthenon/refinement1>")

    def test_the_mesh_survey_starts_at_the_decks_cycle(self):
        late = ["refinement/type=sphere", "refinement/radii=0.2,0", "parthenon/time/ncycle=1"]
        survey = self.run_text(CLEAN, *late, "-m", "1").stdout
        blocks = self.run_text(CLEAN, *late).history[0]["nbtotal"]
        self.assertIn(f"Total number of MeshBlocks = {blocks:.0f}\n", survey)


if __name__ == "__main__":
    unittest.main()
