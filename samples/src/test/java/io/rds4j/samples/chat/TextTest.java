package io.rds4j.samples.chat;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @Test
    void noControlSeparatorOrChangeOfDirectionGetsThrough() {
        int[][] ranges = {{0, 0x1F}, {0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}
        };
        for (int[] range : ranges) {
            IntStream.rangeClosed(range[0], range[1])
                    .mapToObj(Character::toString)
                    .forEach(code -> {
                        assertThat(Text.printable("a" + code + "b")).isIn("a\uFFFDb", "a b", "ab");
                        assertThat(Text.isName("a" + code)).isFalse();
                    });
        }
    }

    /** The last ones are a family, the flag of Wales, and a face that is newer than JDK 17. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "grüße",
                "北",
                "שלום",
                "می\u200Cروم",
                "e\u0301",
                "❤\uFE0F",
                "👩\u200D👩\u200D👧",
                "🏴\uDB40\uDC67\uDB40\uDC62\uDB40\uDC77\uDB40\uDC6C\uDB40\uDC73\uDB40\uDC7F",
                "\uD83E\uDEE0"
            })
    void ordinaryTextSurvivesAndMakesAName(String text) {
        assertThat(Text.printable(text)).isEqualTo(text);
        assertThat(Text.isName(text)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a b", "a\u00A0b", "a>", "a]", "*", "a(b)", "123456789012345678901234567890123"})
    void aNameCannotPassForTheMarksAroundIt(String name) {
        assertThat(Text.isName(name)).isFalse();
    }
}
