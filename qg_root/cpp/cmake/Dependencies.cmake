# Finds what qg_root is built on, and sets with_root, with_highway and the paths that they need.
set(QG_WITH_ROOT AUTO CACHE STRING "ON, OFF, or AUTO: with ROOT if there is one")
set(remedy "Get it with `conda install -c conda-forge root_base fastjet-cxx-devel libhwy`, \
set up an LCG view, or add its prefix to CMAKE_PREFIX_PATH.")

# ROOT. One that is there but cannot be used is an error, not a reason to build without it.
set(with_root OFF)
if(QG_WITH_ROOT)
  set(core_alone "To build only the part that needs no ROOT, set QG_WITH_ROOT=OFF.")
  find_program(ROOT_CONFIG root-config)
  if(ROOT_CONFIG)
    execute_process(COMMAND ${ROOT_CONFIG} --prefix OUTPUT_VARIABLE root_prefix
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND CMAKE_PREFIX_PATH ${root_prefix})  # for what ROOT itself needs, too
  endif()
  list(APPEND CMAKE_PREFIX_PATH $ENV{ROOTSYS})
  find_package(ROOT 6.34 QUIET CONFIG COMPONENTS ROOTDataFrame ROOTNTuple RooFit)
  if(ROOT_FOUND AND TARGET ROOT::ROOTDataFrame AND TARGET ROOT::ROOTNTuple AND TARGET ROOT::RooFit)
    set(with_root ON)
  elseif(ROOT_NOT_FOUND_MESSAGE)
    message(FATAL_ERROR "The ROOT in ${ROOT_DIR} cannot be used: ${ROOT_NOT_FOUND_MESSAGE} "
                        "Add the prefix of what it lacks to CMAKE_PREFIX_PATH. ${core_alone}")
  elseif(ROOT_DIR)
    message(FATAL_ERROR "The ROOT in ${ROOT_DIR} lacks RDataFrame, RNTuple or RooFit, and qg_root "
                        "needs all three. ${remedy} ${core_alone}")
  elseif(ROOT_CONSIDERED_CONFIGS)
    list(GET ROOT_CONSIDERED_CONFIGS 0 config)
    list(GET ROOT_CONSIDERED_VERSIONS 0 version)
    message(FATAL_ERROR "${config} is of ROOT ${version}, and qg_root needs 6.34 or later. "
                        "${remedy} ${core_alone}")
  elseif(ROOT_CONFIG OR NOT "$ENV{ROOTSYS}" STREQUAL "")
    string(JOIN " and " signs ${ROOT_CONFIG} $ENV{ROOTSYS})
    message(FATAL_ERROR "There is a ROOT, going by ${signs}, but no ROOTConfig.cmake with it. Set "
                        "ROOT_DIR to that file's folder. ${core_alone}")
  elseif(NOT QG_WITH_ROOT STREQUAL "AUTO")
    message(FATAL_ERROR "QG_WITH_ROOT is ${QG_WITH_ROOT}, but there is no ROOT. ${remedy}")
  else()
    message(WARNING "There is no ROOT, so this build will work on arrays, and not on ntuples.")
  endif()
endif()

# What pip has fetched for this build serves where the machine has nothing of its own.
function(find_in_python variable package)
  if(SKBUILD)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; \
print(u.find_spec('${package}').submodule_search_locations[0])"
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()

# Few FastJet installations have a CMake config, but all have fastjet-config.
find_program(FASTJET_CONFIG fastjet-config)
get_filename_component(fastjet_bin "${FASTJET_CONFIG}" DIRECTORY)
find_path(FASTJET_INCLUDE_DIR fastjet/ClusterSequence.hh HINTS ${fastjet_bin}/../include)
find_library(FASTJET_LIBRARY fastjet HINTS ${fastjet_bin}/../lib ${fastjet_bin}/../lib64)
if(FASTJET_INCLUDE_DIR AND FASTJET_LIBRARY)
  file(STRINGS ${FASTJET_INCLUDE_DIR}/fastjet/config_auto.h thread_safe
       REGEX "^ *#define FASTJET_HAVE_(LIMITED_)?THREAD_SAFETY")
  set(fault "The FastJet in ${FASTJET_INCLUDE_DIR} lacks --enable-limited-thread-safety.")
else()
  set(fault "qg_root needs FastJet 3.4 or later, with its headers.")
endif()
if(NOT thread_safe)
  find_in_python(fetched fastjet)
  find_library(fetched_fastjet fastjet PATHS ${fetched}/lib ${fetched}/lib64 NO_DEFAULT_PATH)
  if(NOT fetched OR NOT fetched_fastjet)
    message(FATAL_ERROR "${fault} ${remedy}")
  endif()
  set(FASTJET_INCLUDE_DIR ${fetched}/include)
  set(FASTJET_LIBRARY ${fetched_fastjet})
  # pip removes it after the build, so it goes into the package.
  install(FILES ${FASTJET_LIBRARY} DESTINATION lib)
endif()
message(STATUS "FastJet: ${FASTJET_LIBRARY}")

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 QUIET)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_in_python(fetched nlohmann_json)
  if(NOT fetched)
    message(FATAL_ERROR "qg_root needs nlohmann_json 3.11 or later. Get it with `conda install -c "
                        "conda-forge nlohmann_json`, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${fetched}/include)
endif()

# Only Highway's headers are needed.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
set(with_highway OFF)
if(HIGHWAY_INCLUDE_DIR)
  file(GLOB headers ${HIGHWAY_INCLUDE_DIR}/hwy/base.h ${HIGHWAY_INCLUDE_DIR}/hwy/highway.h)
  set(version)
  foreach(header ${headers})
    file(STRINGS ${header} lines REGEX "^#define HWY_(MAJOR|MINOR|PATCH) ")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(APPEND version ${numbers})
  endforeach()
  list(JOIN version . version)
  if(version VERSION_GREATER_EQUAL 1.0.3)
    set(with_highway ON)
  endif()
endif()
if(NOT with_highway)
  message(WARNING "Without the headers of Highway 1.0.3 or later, FastJet clusters every jet: the "
                  "results are the same, and take ten times as long. Its package is libhwy in "
                  "conda-forge, libhwy-dev in Debian and Ubuntu, and highway in Homebrew.")
endif()
