package match

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
	"pgregory.net/rapid"
)

type comparison struct {
	left, operator, right string
	want                  bool
}

func checkAll(t *testing.T, compile func(operator, right string) (Test, error), cases []comparison) {
	t.Helper()
	for _, c := range cases {
		test, err := compile(c.operator, c.right)
		must.NoError(t, err)
		must.Eq(t, c.want, test(c.left, true), must.Sprintf("%q %s %q", c.left, c.operator, c.right))
	}
}

func TestOperators(t *testing.T) {
	checkAll(t, Compile, []comparison{
		{"linux", "=", "linux", true}, {"Linux", "==", "linux", false}, {"1.0", "is", "1", false},
		{"linux", "!=", "linux", false}, {"darwin", "not", "linux", true},

		{"9", "<", "10", true}, {"10", "<", "10", false}, {"10", "<=", "10", true},
		{"2.5", ">", "10", false}, {"-1", ">=", "-2", true},
		{"9007199254740993", ">", "9007199254740992", true}, // equal as floats
		{"9a", "<", "10a", false}, {"inf", "<", "nan", true},

		{"web-12", "regexp", `^web-\d+$`, true}, {"my-web", "regexp", "web", true}, {"db", "regexp", "web", false},

		{"1.10.0", "version", "> 1.9, < 2", true}, {"1.3", "version", "~> 1.2", true}, {"2.0", "version", "~> 1.2", false},
		{"1.3.0-beta1", "version", ">= 1.2", false}, {"newest", "version", ">= 0", false},
		{"1.3.0-beta1", "semver", ">= 1.2.0", true}, {"1.3.0-beta1", "semver", ">= 1.3.0", false},
		{"1.3.0+build", "semver", "1.3.0", true}, {"1.3.0", "semver", "> 1.0.0, != 1.3.0", false},
		{"newest", "semver", ">= 0.0.0", false},

		{"a, b,c", "set_contains", "c ,a", true}, {"a,b", "set_contains_all", "a,c", false}, {"ab", "set_contains", "a", false},
		{"a,b", "set_contains_any", "c,b", true}, {"a,b", "set_contains_any", "c,d", false},

		{"", "is_set", "", true}, {"", "is_not_set", "", false},
	})
}

func TestOnlyNegationsHoldOfAMissingValue(t *testing.T) {
	for _, operator := range Operators() {
		test, err := Compile(operator, "1.0.0")
		must.NoError(t, err)
		want := slices.Contains([]string{"!=", "not", "is_not_set"}, operator)
		must.Eq(t, want, test("", false), must.Sprint(operator))
	}
}

func TestCompileNamesTheFault(t *testing.T) {
	for _, c := range [][3]string{
		{"resembles", "x", `unknown operator "resembles"`},
		{"regexp", "(", `"(" is not a regular expression`},
		{"version", "newest", `"newest" is not a version range`},
		{"semver", "~> 1.2", `"~> 1.2" is not a semver range`},
		{"semver", ">= 1.0.0,\n", "is not a semver range"},
	} {
		_, err := Compile(c[0], c[1])
		must.ErrorContains(t, err, c[2])
	}
}

func TestUnits(t *testing.T) {
	checkAll(t, CompileWithUnits, []comparison{
		{"2048 MiB", "=", "2 GiB", true}, {"2000MB", "=", "2 GB", true}, {"2 GB", "<", "2 GiB", true},
		{"1500 MHz", ">=", "1.5 GHz", true}, {"900 mW", "<", "1 W", true}, {"16 GiB", "!=", "16384 MiB", false},
		{"2 GHz", ">", "1 GiB", false}, {"2 GB/s", "=", "2 GB", false}, {"2 GHz", "!=", "2 GiB", true},
		{"4096", ">", "1 KiB", false},
		{"12", ">", "8", true}, {"16 GiB", "regexp", "6 GiB", true},
	})
}

func TestGlobAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab.*]{0,6}`).Draw(t, "pattern")
		text := rapid.StringMatching(`[ab.]{0,6}`).Draw(t, "text")
		twin := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		must.Eq(t, twin.MatchString(text), Glob(pattern, text))
	})
}
