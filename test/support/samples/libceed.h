// One array of each kind that libCEED has had. The figures are made up.

std::vector<std::array<int, 4> > dinterp_n_a100 = {
    {4, 1000, 10, 7},
    {4, 9000, 10, 9}
};

std::vector<std::array<int, CODEC_LENGTH_RTC> > drtc_n_v100 = {
    {3, 1, 1000, 1, 2},
};
std::vector<std::array<int, CODEC_LENGTH_RTC> > drtc_n_h100 = {
    {3,  1, 1000, 1, 4 },
    {3,  1, 9000, 1, 6 },
    {20, 9, 9000, 3, 12},
};
std::vector<std::array<int, CODEC_LENGTH_RTC> > drtc_n_mi250x = {
    {3, 1, 1000, 1, 16},
};

std::vector<std::array<int, CODEC_LENGTH> > sgemm_nn_a100 = {
    {50, 512,  60, 512, 0},
    {50, 4096, 60, 128, 1},
};
std::vector<std::array<int, CODEC_LENGTH> > dgemm_nn_a100 = {
    {50, 512, 60, 32, 1},
};
