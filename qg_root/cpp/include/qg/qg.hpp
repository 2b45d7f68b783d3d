// qg_root for macros and C++ projects: include this, and load or link libqg_root.
#pragma once

#include "qg/dataframe.hpp"
#include "qg/friends.hpp"
#include "qg/model.hpp"
#include "qg/roofit.hpp"
#include "qg/softdrop.hpp"
