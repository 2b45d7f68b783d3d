cmake_minimum_required(VERSION 3.20)
project(analysis LANGUAGES CXX)

find_package(qg_root 1 REQUIRED)
add_executable(analysis main.cpp)
target_link_libraries(analysis PRIVATE qg_root::qg_root)
