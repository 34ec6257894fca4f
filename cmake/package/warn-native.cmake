message(WARNING "tally-bench was compiled for this machine alone. For a package that runs anywhere, "
                "build with the preset `package`.")
