package templates

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// textFunctions are consul-template's. Its trimPrefix and trimSuffix are as sprig's.
func textFunctions() map[string]function {
	return map[string]function{
		"toLower":    {body: strings.ToLower},
		"toUpper":    {body: strings.ToUpper},
		"toTitle":    {body: func(s string) string { return cases.Title(language.Und, cases.NoLower).String(s) }},
		"trimSpace":  {body: strings.TrimSpace},
		"trim":       {body: trim},
		"indent":     {body: indent, check: checkIndent},
		"split":      {body: split, check: checkSplit},
		"splitToMap": {body: splitToMap, check: checkSplit},
		"replaceAll": {body: func(old, with, s string) string { return strings.ReplaceAll(s, old, with) }, check: checkReplace},
		"regexReplaceAll": {
			body:  func(pattern, with, s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, with) },
			check: func(a []reflect.Value) error { return checkRegexReplace(a[0], a[1], a[2]) },
		},
		"parseBool":  {body: parser(strconv.ParseBool)},
		"parseFloat": {body: parser(func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })},
		"parseInt":   {body: parser(func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) })},
		"parseUint":  {body: parser(func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) })},
	}
}

// parser reads empty text as zero, since that is what an unset name gives.
func parser[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(s string) (zero T, _ error) {
		if s = strings.TrimSpace(s); s == "" {
			return zero, nil
		}
		return parse(s)
	}
}

// trim is consul-template's when given the characters to cut, and else sprig's.
func trim(args ...string) (string, error) {
	switch len(args) {
	case 1:
		return strings.TrimSpace(args[0]), nil
	case 2:
		return strings.Trim(args[1], args[0]), nil
	}
	return "", failf("it takes a text, perhaps after the characters to cut from it")
}

// indent leaves empty lines empty.
func indent(spaces int, s string) (string, error) {
	if spaces < 0 {
		return "", failf("the number of spaces is negative")
	}
	var out strings.Builder
	margin := strings.Repeat(" ", spaces)
	for line := range strings.Lines(s) {
		if line != "\n" {
			out.WriteString(margin)
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func split(separator, s string) []string {
	if s = strings.TrimSpace(s); s == "" {
		return []string{}
	}
	return strings.Split(s, separator)
}

func splitToMap(between, within, s string) map[string]string {
	entries := map[string]string{}
	for _, entry := range split(between, s) {
		key, value, _ := strings.Cut(entry, within)
		entries[key] = value
	}
	return entries
}
