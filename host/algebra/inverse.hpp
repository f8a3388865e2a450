#pragma once

#include "topick/matrix.hpp"

namespace topick {

/// The inverse of a symmetric positive definite matrix. Throws Error if it is not one.
Matrix inverse_of_definite(Matrix matrix);

}  // namespace topick
