"""The calibrated quark/gluon tagger, fitted without labels. docs/tagger.md gives the method."""
