package io.rds4j.cli.console;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Parses option values. Each error says what form is expected. */
public final class Converters {
    private static final Pattern TIME = Pattern.compile("([0-9]{1,20}(?:\\.[0-9]{0,20})?|\\.[0-9]{1,20}) ?([a-z]*)");
    private static final Duration MAX_TIME = Duration.ofDays(3650);

    private Converters() {}

    /** A number that may end in k, m or g. */
    public static final class Size implements ITypeConverter<Long> {
        private static final Pattern FORM = Pattern.compile("(?:0x([0-9a-f]{1,8})|([0-9]{1,10}))([kmg]?)");

        @Override
        public Long convert(String text) {
            Matcher parts = FORM.matcher(text.toLowerCase(Locale.ROOT));
            if (parts.matches()) {
                long number =
                        parts.group(1) == null ? Long.parseLong(parts.group(2)) : Long.parseLong(parts.group(1), 16);
                int shift = parts.group(3).isEmpty() ? 0 : 10 * (1 + "kmg".indexOf(parts.group(3)));
                if (number <= Long.MAX_VALUE >> shift) {
                    return number << shift;
                }
            }
            throw new TypeConversionException("'" + text + "' is not a number such as 100, 8k or 1m");
        }
    }

    public static void registerWith(CommandLine rds) {
        rds.registerConverter(RdsAddress.class, text -> address(text, RdsAddress::parse))
                .registerConverter(NodeAddress.class, text -> address(text, NodeAddress::parse))
                .registerConverter(Duration.class, Converters::time)
                .registerConverter(Long.class, Converters::wholeNumber)
                .registerConverter(long.class, Converters::wholeNumber);
    }

    /** Reads seconds, which may be fractional, or a time that ends in a unit from {@code us} to {@code d}. */
    public static Duration time(String text) {
        Matcher parts = TIME.matcher(text.toLowerCase(Locale.ROOT));
        TimeUnit unit = switch (parts.matches() ? parts.group(2) : "?") {
            case "us", "usec" -> TimeUnit.MICROSECONDS;
            case "ms", "msec" -> TimeUnit.MILLISECONDS;
            case "", "s", "sec", "second", "seconds" -> TimeUnit.SECONDS;
            case "m", "min", "minute", "minutes" -> TimeUnit.MINUTES;
            case "h", "hour", "hours" -> TimeUnit.HOURS;
            case "d", "day", "days" -> TimeUnit.DAYS;
            default -> throw new TypeConversionException("'" + text + "' is not a time such as 2, 0.5, 20ms or 10m");
        };
        BigDecimal nanos = new BigDecimal(parts.group(1)).multiply(BigDecimal.valueOf(unit.toNanos(1)));
        if (nanos.compareTo(BigDecimal.valueOf(MAX_TIME.toNanos())) > 0) {
            throw new TypeConversionException("'" + text + "' is more than ten years");
        }
        return Duration.ofNanos(nanos.setScale(0, RoundingMode.UP).longValueExact());
    }

    public static long inRange(String option, long value, long least, long most) throws CommandFailure {
        if (value < least || value > most) {
            String range = most == Long.MAX_VALUE ? least + " or more" : "from " + least + " to " + most;
            throw CommandFailure.usage(option + " must be " + range + ", not " + value);
        }
        return value;
    }

    public static void checkPositive(String option, Duration time) throws CommandFailure {
        if (time.isZero()) {
            throw CommandFailure.usage(option + " must be more than 0");
        }
    }

    private static long wholeNumber(String text) {
        try {
            return text.startsWith("0x") ? Long.decode(text) : Long.parseLong(text);
        } catch (NumberFormatException malformed) {
            throw new TypeConversionException("'" + text + "' is not a whole number of up to 18 digits");
        }
    }

    private static <T> T address(String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (InvalidAddressException malformed) {
            throw new TypeConversionException(malformed.getMessage());
        }
    }
}
