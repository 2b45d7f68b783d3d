cmake_minimum_required(VERSION 3.20)
project(qg_root VERSION 1.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(cpp ${PROJECT_SOURCE_DIR}/qg_root/cpp)

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
endif()
include(${cpp}/cmake/Dependencies.cmake)

set(CMAKE_CXX_STANDARD 17)
if(with_root)
  set(CMAKE_CXX_STANDARD ${ROOT_CXX_STANDARD})
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -fno-math-errno)
set(CMAKE_SHARED_LIBRARY_SUFFIX .so)  # on macOS too, as ROOT's own libraries have

# ROOT and FastJet are looked for in LD_LIBRARY_PATH, then in the environment that holds the wheel,
# and last where they were at build time: a process must not end up with two ROOTs.
if(APPLE)
  set(origin @loader_path)
  set(optimise -O3)
else()
  set(origin $ORIGIN)
  set(optimise -O3 -fno-semantic-interposition)
  add_link_options(LINKER:--enable-new-dtags)
endif()
set(CMAKE_INSTALL_RPATH ${origin})
if(SKBUILD)
  list(APPEND CMAKE_INSTALL_RPATH ${origin}/../lib ${origin}/../../../..)
  foreach(flags CMAKE_SHARED_LINKER_FLAGS CMAKE_MODULE_LINKER_FLAGS)
    string(REGEX REPLACE "-Wl,-rpath,[^ ]*" "" ${flags} "${${flags}}")
  endforeach()
endif()
# pip's temporary folder is no place to look for a library later.
if(NOT fetched_fastjet)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
elseif(with_root)
  list(APPEND CMAKE_INSTALL_RPATH ${ROOT_LIBRARY_DIR})
endif()

# The physics, which knows no ROOT
set(engine no_vectorised.cpp)
if(with_highway)
  set(engine vectorised.cpp)
endif()
set(core_sources analyser.cpp calibrated.cpp constituents.cpp declustering.cpp fastjet.cpp
                 features.cpp json.cpp model.cpp smearing.cpp softdrop.cpp ${engine})
list(TRANSFORM core_sources PREPEND ${cpp}/src/core/)
add_library(qg_core SHARED ${core_sources})
set_target_properties(qg_core PROPERTIES EXPORT_NAME core)
target_compile_features(qg_core PUBLIC cxx_std_17)
target_compile_options(qg_core PRIVATE ${optimise} -Wno-psabi)
# Four-vectors are rounded alike on every processor, since their last bit can decide a tie.
set_source_files_properties(${cpp}/src/core/constituents.cpp PROPERTIES COMPILE_OPTIONS
                            -ffp-contract=off)
target_include_directories(qg_core PUBLIC $<BUILD_INTERFACE:${cpp}/include>
                           $<INSTALL_INTERFACE:include> PRIVATE ${cpp}/src)
target_include_directories(qg_core SYSTEM PRIVATE ${FASTJET_INCLUDE_DIR}
                           $<$<BOOL:${with_highway}>:${HIGHWAY_INCLUDE_DIR}>)
target_link_libraries(qg_core PRIVATE ${FASTJET_LIBRARY} nlohmann_json::nlohmann_json)

if(SKBUILD)
  pybind11_add_module(_core NO_EXTRAS ${cpp}/bindings/core.cpp)
  target_include_directories(_core SYSTEM PRIVATE ${FASTJET_INCLUDE_DIR})
  target_link_libraries(_core PRIVATE qg_core)
  install(TARGETS _core LIBRARY DESTINATION native)
endif()

# Installation: a usual prefix, which in a wheel is the package's folder
include(CMakePackageConfigHelpers)
configure_file(${cpp}/cmake/qg_rootConfig.cmake.in qg_rootConfig.cmake @ONLY)
write_basic_package_version_file(qg_rootConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS qg_core EXPORT qg_rootTargets LIBRARY DESTINATION lib)
install(EXPORT qg_rootTargets NAMESPACE qg_root:: DESTINATION lib/cmake/qg_root)
install(FILES ${PROJECT_BINARY_DIR}/qg_rootConfig.cmake
              ${PROJECT_BINARY_DIR}/qg_rootConfigVersion.cmake DESTINATION lib/cmake/qg_root)
install(DIRECTORY ${cpp}/include/qg DESTINATION include)

if(NOT with_root)
  return()
endif()

# Data frames, friends and RooFit
set(io_sources baskets.cpp chains.cpp columns.cpp dataframe.cpp expression.cpp expression_text.cpp
               frame_columns.cpp frame_guard.cpp friend_writer.cpp friends.cpp histogram_file.cpp
               identity.cpp input_file.cpp interpreter.cpp jet_reader.cpp ntuple_columns.cpp
               processor.cpp roofit.cpp root_session.cpp selector.cpp tasks.cpp tree_columns.cpp)
list(TRANSFORM io_sources PREPEND ${cpp}/src/io/)
add_custom_command(
  OUTPUT nested_vectors.cxx
  COMMAND ROOT::rootcling -f nested_vectors.cxx -s libqg_root.so vector ${cpp}/src/io/LinkDef.h
  BYPRODUCTS libqg_root_rdict.pcm
  DEPENDS ${cpp}/src/io/LinkDef.h)
foreach(header column prelude)
  file(READ ${cpp}/src/io/${header}.hpp ${header}_text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cpp}/src/io/${header}.hpp)
endforeach()
configure_file(${cpp}/src/io/prelude_text.hpp.in prelude_text.hpp @ONLY)
add_library(qg_root SHARED ${io_sources} nested_vectors.cxx)
target_compile_features(qg_root PUBLIC cxx_std_${ROOT_CXX_STANDARD})
target_compile_options(qg_root PRIVATE ${optimise})
target_include_directories(qg_root PRIVATE ${cpp}/src ${PROJECT_BINARY_DIR})
target_link_libraries(qg_root PUBLIC qg_core ROOT::ROOTDataFrame ROOT::RooFit
                      PRIVATE ROOT::ROOTNTuple nlohmann_json::nlohmann_json)

# Reading is quicker with libdeflate, and the same without it.
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY deflate)
if(LIBDEFLATE_INCLUDE_DIR AND LIBDEFLATE_LIBRARY)
  target_sources(qg_root PRIVATE ${cpp}/src/io/basket_cache.cpp)
  set_source_files_properties(${cpp}/src/io/input_file.cpp PROPERTIES COMPILE_DEFINITIONS
                              QG_HAVE_LIBDEFLATE)
  target_include_directories(qg_root SYSTEM PRIVATE ${LIBDEFLATE_INCLUDE_DIR})
  target_link_libraries(qg_root PRIVATE ${LIBDEFLATE_LIBRARY})
endif()

install(TARGETS qg_root EXPORT qg_rootTargets LIBRARY DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/libqg_root_rdict.pcm DESTINATION lib)
install(DIRECTORY macros DESTINATION share/qg_root FILES_MATCHING PATTERN "*.C")

if(SKBUILD)
  pybind11_add_module(_io NO_EXTRAS ${cpp}/bindings/io.cpp)
  target_include_directories(_io PRIVATE ${cpp}/src)
  target_link_libraries(_io PRIVATE qg_root)
  install(TARGETS _io LIBRARY DESTINATION native)
endif()
