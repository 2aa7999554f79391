"""What every layer uses: arrays, progress, threads, files, errors, notices and wording."""
