static const struct paramd_row paramd_rows[] = {
    { "clblast/Xaxpy", "single", "NVIDIA", "gpu", "SM8.6", "Card \"B\" \303\251", {{"n", 4096}}, {{"VW", 4}, {"WGS", 64}, {"WPT", 1}}, "{\"origin\": \"pinned\"}" },
    { "own/sum", "", "", "", "", "", {{0, 0}}, {{"a", -1}}, "" },
    { 0, 0, 0, 0, 0, 0, {{0, 0}}, {{0, 0}}, 0 }
};
