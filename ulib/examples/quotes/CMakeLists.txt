# SPDX-License-Identifier: GPL-2.0-only OR MIT
cmake_minimum_required(VERSION 3.16)
project(quotes CXX)

find_package(kpool 0.2 REQUIRED)
add_executable(quotes quotes.cc)
target_link_libraries(quotes kpool::kpool)
