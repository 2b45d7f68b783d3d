# The paper's own Herwig jets, from EnergyFlow. The first run downloads, verifies and keeps them.
input:
  files: [energyflow://herwig/0]  # 100,000 jets; herwig/0-19 gives all 2 million
  radius: 0.4

output: ../out/energyflow_herwig
