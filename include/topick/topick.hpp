// The whole public API.
#pragma once

#include "topick/error.hpp"
#include "topick/export.hpp"
#include "topick/infer.hpp"
#include "topick/read.hpp"
#include "topick/recommend.hpp"
#include "topick/topics.hpp"
#include "topick/train.hpp"
