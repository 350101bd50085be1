package templates

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// A result is weighed when it has been made, which is too late for a function
// that can multiply its input. These work out beforehand what it would come to,
// in floating point so that nothing overflows.

type check = func(args []reflect.Value) error

func sprigChecks() map[string]check {
	checks := map[string]check{}
	for names, c := range map[string]check{
		"repeat":    func(a []reflect.Value) error { return fits(number(a[0]) * length(a[1])) },
		"until":     func(a []reflect.Value) error { return countable(0, number(a[0]), 1) },
		"untilStep": func(a []reflect.Value) error { return countable(number(a[0]), number(a[1]), number(a[2])) },
		"seq":       checkSeq,
		"wrapWith": func(a []reflect.Value) error {
			return fits(length(a[1]) * 2 * length(a[2]) / max(number(a[0]), 1))
		},
		"fromJson mustFromJson": checkDocument,
		"join":                  checkJoin,
		"replace":               checkReplace,
		"indent nindent":        checkIndent,
		"split splitList":       checkSplit,
		"splitn":                checkSplit,
		"uniq mustUniq":         func(a []reflect.Value) error { return affordable(length(a[0]) * length(a[0])) },
		"without mustWithout": func(a []reflect.Value) error {
			return affordable(length(a[0]) * float64(len(a)))
		},
		"randAlpha randAlphaNum randAscii randNumeric randBytes": func(a []reflect.Value) error {
			return countable(0, number(a[0]), 1)
		},
		"regexMatch mustRegexMatch regexFind mustRegexFind regexFindAll mustRegexFindAll regexSplit mustRegexSplit": checkRegex,
		"regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral": func(a []reflect.Value) error {
			return checkRegexReplace(a[0], a[2], a[1])
		},
	} {
		for name := range strings.FieldsSeq(names) {
			checks[name] = c
		}
	}
	return checks
}

func number(v reflect.Value) float64 { return float64(v.Int()) }

func length(v reflect.Value) float64 {
	switch v.Kind() {
	case reflect.String, reflect.Slice, reflect.Array, reflect.Map:
		return float64(v.Len())
	}
	return 1
}

func fits(bytes float64) error {
	if bytes > maxValueBytes {
		return limitf("the result would be larger than %d MiB", maxValueBytes>>20)
	}
	return nil
}

// affordable refuses work that would go on long after the rendering had run out of time.
func affordable(comparisons float64) error {
	if comparisons > 1e8 {
		return limitf("the list is too long to compare each item with the others")
	}
	return nil
}

func countable(from, to, step float64) error {
	const exact = 1 << 53 // counting beyond this could wrap round, and never end
	if max(math.Abs(from), math.Abs(to), math.Abs(step)) > exact || math.Abs(to-from)/max(math.Abs(step), 1) > maxItems {
		return limitf("the result would have more than %d items", maxItems)
	}
	return nil
}

func checkSeq(a []reflect.Value) error {
	switch len(a) {
	case 1:
		return countable(1, number(a[0]), 1)
	case 2:
		return countable(number(a[0]), number(a[1]), 1)
	case 3:
		return countable(number(a[0]), number(a[2]), number(a[1]))
	}
	return nil
}

func checkJoin(a []reflect.Value) error { return fits(length(a[0]) * length(a[1])) }

func checkSplit(a []reflect.Value) error { return countable(0, occurrences(a[0], a[len(a)-1]), 1) }

func checkReplace(a []reflect.Value) error { return fits(occurrences(a[0], a[2]) * length(a[1])) }

func checkIndent(a []reflect.Value) error {
	return fits(number(a[0]) * float64(1+strings.Count(a[1].String(), "\n")))
}

func occurrences(part, text reflect.Value) float64 {
	return float64(strings.Count(text.String(), part.String()))
}

// checkRegex takes a pattern and a text, the product of whose lengths is the work.
func checkRegex(a []reflect.Value) error {
	const maxPatternBytes, maxTextBytes = 4 << 10, 1 << 20
	if a[0].Len() > maxPatternBytes || a[1].Len() > maxTextBytes {
		return limitf("a regular expression may have at most %d KiB, and its text %d MiB", maxPatternBytes>>10, maxTextBytes>>20)
	}
	_, err := regexp.Compile(a[0].String())
	if err != nil {
		return withoutValues(err)
	}
	return nil
}

func checkRegexReplace(pattern, replacement, text reflect.Value) error {
	if err := checkRegex([]reflect.Value{pattern, text}); err != nil {
		return err
	}
	matches, matched := 0.0, 0.0
	regexp.MustCompile(pattern.String()).ReplaceAllStringFunc(text.String(), func(match string) string {
		matches, matched = matches+1, matched+float64(len(match))
		return ""
	})
	return fits(matches*length(replacement) + matched*float64(strings.Count(replacement.String(), "$")))
}

var (
	verb   = regexp.MustCompile(`%[^a-zA-Z%]*.?`)
	digits = regexp.MustCompile(`\d+`)
)

// checkPrintf counts padding, which goes on each part of a list, and arguments
// that are printed more than once.
func checkPrintf(a []reflect.Value) error {
	const maxWidth = 1e6 // as fmt has it
	var largest, parts, widest, total float64
	for _, arg := range a[1:] {
		size, _ := weigh(arg.Interface()) // they have been found to fit
		largest = max(largest, float64(size))
		if arg.CanInt() {
			widest = max(widest, min(math.Abs(number(arg)), maxWidth))
		} else if arg.Kind() != reflect.String {
			parts = max(parts, float64(size/slotBytes))
		}
	}
	if err := countable(0, float64(strings.Count(a[0].String(), "%")), 1); err != nil {
		return err
	}
	for _, v := range verb.FindAllString(a[0].String(), -1) {
		width := widest * float64(strings.Count(v, "*"))
		for _, text := range digits.FindAllString(v, 4) {
			n, _ := strconv.ParseFloat(text, 64)
			width += n
		}
		if total += width * max(parts, 1); strings.Contains(v, "[") {
			total += largest
		}
	}
	return fits(total)
}
