package dev.fanout.demo;

/** What the command line asks for. */
sealed interface Arguments {

    String USAGE = """
            Usage: java -jar fanout-demo.jar [DIRECTORY | --serve [PORT] | --help]

              (nothing)       call a slow local HTTP service through @Series, @Parallel,
                              @Limited, an adaptive limit and hedges, and print timelines
              DIRECTORY       print the SHA-256 of every file under it, as sha256sum does
              --serve [PORT]  show the same calls live on a page at 127.0.0.1
                              (on a free port, unless one is given)
              -h, --help      print this text
            """;

    record Timelines() implements Arguments {}

    record Checksums(String directory) implements Arguments {}

    record Serve(int port) implements Arguments {}

    record Help() implements Arguments {}

    static Arguments parse(String... args) throws UsageException {
        if (args.length == 0) {
            return new Timelines();
        }
        for (String arg : args) {
            if (arg.equals("--help") || arg.equals("-h")) {
                return new Help();
            }
        }
        if (args[0].equals("--serve")) {
            allowOnly(2, args);
            return new Serve(args.length == 2 ? port(args[1]) : 0);
        }
        if (args[0].startsWith("-")) {
            throw new UsageException("unknown option '" + args[0] + "'");
        }
        allowOnly(1, args);
        return new Checksums(args[0]);
    }

    private static void allowOnly(int count, String[] args) throws UsageException {
        if (args.length > count) {
            throw new UsageException("unexpected argument '" + args[count] + "'");
        }
    }

    private static int port(String text) throws UsageException {
        if (!text.matches("[0-9]{1,5}") || Integer.parseInt(text) > 65_535) {
            throw new UsageException("the port must be a number from 0 to 65535, but was '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    final class UsageException extends Exception {

        private static final long serialVersionUID = 1;

        UsageException(String message) {
            super(message);
        }
    }
}
