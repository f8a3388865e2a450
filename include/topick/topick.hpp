// The whole public API.
#pragma once

#include "topick/compare.hpp"
#include "topick/error.hpp"
#include "topick/evaluate.hpp"
#include "topick/explain.hpp"
#include "topick/explore.hpp"
#include "topick/export.hpp"
#include "topick/infer.hpp"
#include "topick/predict.hpp"
#include "topick/read.hpp"
#include "topick/recommend.hpp"
#include "topick/run.hpp"
#include "topick/split.hpp"
#include "topick/text.hpp"
#include "topick/topics.hpp"
#include "topick/train.hpp"
#include "topick/update.hpp"
