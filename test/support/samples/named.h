// The oldest syntax of CLBlast's database. The devices and figures here are made up.
namespace clblast {

const Database::DatabaseEntry Database::XaxpySingle = {
  "Xaxpy", Precision::kSingle, {
    { // one vendor
      kDeviceTypeGPU, "AMD", {
        { "Board A", { {"VW",2}, {"WGS",32}, {"WPT",8} } },
        { "default", { {"VW",4}, {"WGS",2*4*8}, {"WPT",2} } },
      }
    },
    { kDeviceTypeAll, "default", { { "default", { {"VW",1}, {"WGS",128}, {"WPT",4} } } } },
  }
};

} // namespace clblast
