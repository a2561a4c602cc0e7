from viewshift.benchmarks.cli import main

if __name__ == "__main__":
    main()
