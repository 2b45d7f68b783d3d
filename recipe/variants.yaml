# The versions that the package is built for. They are those of pixi.toml, which the tests use.
python: ["3.13"]
root_base: ["6.38"]
cxx_compiler_version:
  - if: linux
    then: "14.3"  # the one that ROOT was built with
    else: "19"
