// Package match implements the operators of constraints and affinities.
package match

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Test judges the left side of a constraint, which a node may lack.
type Test func(left string, found bool) bool

// Operators lists what Compile accepts.
func Operators() []string {
	return []string{
		"=", "==", "is", "!=", "not", "<", "<=", ">", ">=", "regexp", "version", "semver",
		"set_contains", "set_contains_all", "set_contains_any", "is_set", "is_not_set",
	}
}

// Compile prepares "left operator right" for many left sides.
func Compile(operator, right string) (Test, error) {
	switch operator {
	case "is_set":
		return func(_ string, found bool) bool { return found }, nil
	case "is_not_set":
		return func(_ string, found bool) bool { return !found }, nil
	case "!=", "not":
		return func(left string, found bool) bool { return !found || left != right }, nil
	}
	holds, err := compileForValue(operator, right)
	if err != nil {
		return nil, err
	}
	return func(left string, found bool) bool { return found && holds(left) }, nil
}

// compileForValue handles the operators that a missing value always fails.
func compileForValue(operator, right string) (func(left string) bool, error) {
	switch operator {
	case "=", "==", "is":
		return func(left string) bool { return left == right }, nil
	case "<", "<=", ">", ">=":
		return func(left string) bool { return ordered(operator, compareText(left, right)) }, nil
	case "regexp":
		pattern, err := regexp.Compile(right)
		if err != nil {
			return nil, fmt.Errorf("%q is not a regular expression: %w", right, err)
		}
		return pattern.MatchString, nil
	case "version":
		return compileVersion(right)
	case "semver":
		return compileSemver(right)
	case "set_contains", "set_contains_all":
		wanted := splitSet(right)
		return func(left string) bool { return countIn(splitSet(left), wanted) == len(wanted) }, nil
	case "set_contains_any":
		wanted := splitSet(right)
		return func(left string) bool { return countIn(splitSet(left), wanted) > 0 }, nil
	}
	return nil, fmt.Errorf("unknown operator %q", operator)
}

// ordered reports whether the result of a comparison satisfies an operator.
func ordered(operator string, order int) bool {
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=", "not":
		return order != 0
	}
	return order == 0
}

// compareText compares two numbers by value, and anything else by its letters.
func compareText(left, right string) int {
	a, errA := strconv.ParseInt(left, 10, 64)
	b, errB := strconv.ParseInt(right, 10, 64)
	if errA == nil && errB == nil {
		return cmp.Compare(a, b)
	}
	x, okX := parseNumber(left)
	y, okY := parseNumber(right)
	if okX && okY {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(left, right)
}

// parseNumber leaves words such as "nan" and "inf" as text.
func parseNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func splitSet(text string) []string {
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

func countIn(set, wanted []string) (count int) {
	for _, item := range wanted {
		if slices.Contains(set, item) {
			count++
		}
	}
	return count
}

// Glob reports whether text matches a pattern in which * stands for any text.
func Glob(pattern, text string) bool {
	head, rest, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		if part, rest, hasStar = strings.Cut(rest, "*"); !hasStar {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
