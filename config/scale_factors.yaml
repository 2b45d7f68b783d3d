# Scale factors on the embedded jets: qg-root calibrate config/scale_factors.yaml
#
# Herwig stands in for the data, and Pythia for its simulation. Each is split into a sample with many
# gluons and one with few, as dijet and Z+jet events would be. Only this split uses Herwig's labels.
input:
  samples:
    gluon_rich:
      files: embedded://herwig
      selection: &many {jets: (event % 5 == 0) != (jet_flavour == 21)}
    quark_rich:
      files: embedded://herwig
      selection: &few {jets: (event % 5 == 0) == (jet_flavour == 21)}

simulation:
  samples:
    gluon_rich: {files: "embedded://pythia", selection: *many}
    quark_rich: {files: "embedded://pythia", selection: *few}
  variations:
    jes:  # the jet energy scale
      pt: {up: jet_pt * 1.01, down: jet_pt * 0.99}

calibrate:
  cuts: {loose: 0, tight: 1}  # on our own tagger, qg_llr

output: ../out/scale_factors
