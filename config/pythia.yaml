# The 20,000 Pythia 8 jets that ship with qg_root: Z + quark or gluon, 500 < pT < 550 GeV.
input:
  files: [embedded://pythia]  # your own: paths relative to this file, globs, lists or URLs
  radius: 0.4

softdrop: auto  # chosen without labels; or {z_cut: 0.007, beta: -1, theta_cut: 0}

output: ../out/pythia
