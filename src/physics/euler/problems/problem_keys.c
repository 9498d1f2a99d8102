#include "physics/euler/problems/problem.h"

#define ADVECTION "problem/advection"
#define BLAST "problem/blast"
#define KH "problem/kh"
#define WAVE "problem/linear_wave"
#define IMPLODE "problem/lw_implode"
#define SOD "problem/sod"
#define POSITIVE "(0, inf)"

const Key problem_keys[] = {
    {"job", "problem_id", KEY_WORD, NULL,
     "advection blast kh linear_wave lw_implode sod | cloud cluster cpaw diffusion field_loop "
     "linear_wave_mhd "
     "orszag_tang rand_blast turbulence",
     "The initial condition. It does not name files: parthenon/job/problem_id does."},
    {"stoa/problem", "dye", KEY_BOOL, "false", NULL,
     "Start the first scalar at concentration 1 and each other as its own smooth periodic pattern. "
     "Otherwise scalars start at 0, as in AthenaPK."},

    {ADVECTION, "vx", KEY_REAL, "0", NULL,
     "Velocity along x. tlim counts the times that the flow covers the domain's 3D diagonal."},
    {ADVECTION, "vy", KEY_REAL, "0", NULL, "Velocity along y."},
    {ADVECTION, "vz", KEY_REAL, "0", NULL, "Velocity along z."},
    {ADVECTION, "rho0", KEY_REAL, "1", POSITIVE, "Background density."},
    {ADVECTION, "p0", KEY_REAL, "1", POSITIVE, "Pressure."},
    {ADVECTION, "rho_ratio", KEY_REAL, "1", "(-1, inf)",
     "Density that the clump adds at the origin, over rho0."},
    {ADVECTION, "rho_radius", KEY_REAL, "0", "[0, inf)", "Radius at which the clump is cut off."},
    {ADVECTION, "rho_fraction_edge", KEY_REAL, "0.01", "(0, 1)",
     "Height of the clump's Gaussian at that radius, over its peak."},

    {BLAST, "radius_outer", KEY_REAL, NULL, "[0, inf)",
     "Radius beyond which the gas is ambient. Distances are 3D, even on a 1D or 2D mesh."},
    {BLAST, "radius_inner", KEY_REAL, "(radius_outer)", "[0, inf)",
     "Radius of the uniform core; a logarithmic ramp joins it to the ambient gas."},
    {BLAST, "pressure_ambient", KEY_REAL, "1", POSITIVE, "Pressure outside."},
    {BLAST, "pressure_ratio", KEY_REAL, NULL, POSITIVE, "Pressure in the core, over the ambient."},
    {BLAST, "density_ambient", KEY_REAL, "1", POSITIVE, "Density outside."},
    {BLAST, "density_ratio", KEY_REAL, "1", POSITIVE, "Density in the core, over the ambient."},
    {BLAST, "x1_0", KEY_REAL, "0", NULL, "The centre's x."},
    {BLAST, "x2_0", KEY_REAL, "0", NULL, "The centre's y."},
    {BLAST, "x3_0", KEY_REAL, "0", NULL, "The centre's z."},
    {BLAST, "input_image", KEY_REFUSED, "none", "none", "A blast shaped like an image."},

    {KH, "iprob", KEY_INT, NULL, NULL, "Must be 4: smooth shear layers at y = -0.5 and 0.5."},
    {KH, "vflow", KEY_REAL, NULL, NULL, "Velocity along x between the layers; opposite outside."},
    {KH, "amp", KEY_REAL, NULL, NULL, "Amplitude of the seed in the y velocity."},
    {KH, "drho_rho0", KEY_REAL, "0", "(-1, inf)", "Density between the layers, less 1."},
    {KH, "vboost", KEY_REAL, "0", NULL, "Velocity along x that is added everywhere."},
    {KH, "a", KEY_IGNORED, NULL, NULL, "Belongs to another iprob."},
    {KH, "sigma", KEY_IGNORED, NULL, NULL, "Belongs to another iprob."},
    {KH, "drat", KEY_IGNORED, NULL, NULL, "Belongs to another iprob."},

    {WAVE, "wave_flag", KEY_INT, NULL, "[0, 4]",
     "0 and 4: sound, against and along the wave vector; 1 and 2: shear; 3: entropy."},
    {WAVE, "amp", KEY_REAL, NULL, NULL, "Amplitude, on a density and a sound speed of 1."},
    {WAVE, "vflow", KEY_REAL, "0", NULL, "Background velocity along the wave vector."},
    {WAVE, "ang_2", KEY_REAL, "-999.9", NULL,
     "Angle of the wave vector above the xy plane, in radians; -999.9 fits it to the domain."},
    {WAVE, "ang_3", KEY_REAL, "-999.9", NULL, "Its angle from x towards y, likewise."},
    {WAVE, "ang_2_vert", KEY_BOOL, "false", NULL, "Make ang_2 exactly a right angle."},
    {WAVE, "ang_3_vert", KEY_BOOL, "false", NULL, "Make ang_3 exactly a right angle."},
    {WAVE, "test", KEY_BOOL, "false", NULL, "Count tlim in periods of the wave."},
    {WAVE, "compute_error", KEY_BOOL, "false", NULL,
     "At the end, append the distance from the initial state to linearwave-errors.dat."},

    {IMPLODE, "d_in", KEY_REAL, NULL, POSITIVE, "Density on the origin's side of the diagonal."},
    {IMPLODE, "p_in", KEY_REAL, NULL, POSITIVE, "Pressure there."},
    {IMPLODE, "d_out", KEY_REAL, NULL, POSITIVE, "Density beyond the diagonal."},
    {IMPLODE, "p_out", KEY_REAL, NULL, POSITIVE, "Pressure there."},

    {SOD, "rho_l", KEY_REAL, "1", POSITIVE, "Density on the left."},
    {SOD, "pres_l", KEY_REAL, "1", POSITIVE, "Pressure on the left."},
    {SOD, "u_l", KEY_REAL, "0", NULL, "Velocity on the left."},
    {SOD, "rho_r", KEY_REAL, "0.125", POSITIVE, "Density on the right."},
    {SOD, "pres_r", KEY_REAL, "0.1", POSITIVE, "Pressure on the right."},
    {SOD, "u_r", KEY_REAL, "0", NULL, "Velocity on the right."},
    {SOD, "x_discont", KEY_REAL, "0.5", NULL, "Where the two states meet."},
    {0},
};
