// The same rows as named.h, in the second syntax, with the slips that upstream made in it.
namespace clblast {
namespace database {

const Database::DatabaseEntry XaxpySingle = {
  "Xaxpy", Precision::kSingle, {"VW" "WGS" "WPT"}, {
    { // one vendor
      kDeviceTypeGPU, "AMD", {
        { "Board A", { 2, 32, 8 } },
        { "default", { { 4, 64, 2 } } },
      }
    },
    { kDeviceTypeAll, "default", { { "default", { 1, 128, 4 } } } },
  }
};

} // namespace database
} // namespace clblast
