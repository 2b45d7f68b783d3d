# The paper's own Pythia jets, from EnergyFlow. The first run downloads, verifies and keeps them.
input:
  files: [energyflow://pythia/0]  # 100,000 jets; pythia/0-19 gives all 2 million
  radius: 0.4

output: ../out/energyflow_pythia
