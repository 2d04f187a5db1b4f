// The current syntax of CLBlast's database. The devices and figures here are made up.
#include "database/kernels/xaxpy/xaxpy.hpp"
namespace clblast {
namespace database {

const DatabaseEntry XaxpySingle = {
  "Xaxpy", Precision::kSingle, {"VW", "WGS", "WPT"}, {
    { // one vendor
      kDeviceTypeGPU, "NVIDIA", {
        { "SM8.6", {
          { Name{"Card B                                            "}, Params{ 2, 32, 8, 0, 0 } },
          { Name{"Card C with a name that is longer than the fifty c"}, Params{ 8, 32, 1, 0, 0 } },
          { kDeviceNameDefault                                        , Params{ 2, 256, 2, 0, 0 } },
        } },
        { "default", {
          { kDeviceNameDefault                                        , Params{ 4, 64, 2, 0, 0 } },
        } },
      }
    },
    { kDeviceTypeAll, "default", { { "default", { { kDeviceNameDefault, Params{ 1, 128, 4, 0, 0 } } } } } },
  }
};

} // namespace database
} // namespace clblast
