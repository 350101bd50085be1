package structs

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Validate returns an [*Error] of kind [ErrInvalid] that lists the variable's
// problems, or nil. It never quotes an item's value.
func (v *Variable) Validate() error {
	var c checker
	c.variablePath(v.Path)
	size := 0
	for name, value := range v.Items {
		size += len(name) + len(value)
	}
	switch {
	case len(v.Items) == 0:
		c.failf("items", "there are none; give at least one, or purge the variable")
	case size > maxVariableBytes:
		c.failf("items", "their names and values hold %d bytes, and the limit is %d (64 KiB)", size, maxVariableBytes)
	default:
		inKeyOrder(v.Items, c.variableItem)
	}
	return c.verdict("variable", v.Path)
}

// variablePath holds to Nomad's rules. It also refuses an empty step, as Nomad's
// client could never name such a variable again.
func (c *checker) variablePath(path string) {
	steps := strings.Split(path, "/")
	switch {
	case !isShortName(path, "-_~/"):
		c.failf("path", "%s is not a variable's path; use 1 to %d letters, digits and any of - _ ~ /", quote(path), maxShortNameBytes)
	case slices.Contains(steps, ""):
		c.failf("path", "%s has a slash at one end or two in a row; remove the extra one", quote(path))
	case steps[0] == "nomad" && !isOpenReservedPath(steps[1:]):
		c.failf("path", `%s is reserved; under "nomad", use nomad/jobs, nomad/sentinel, a path below either, or nomad/job-templates/NAME`, quote(path))
	}
}

func isOpenReservedPath(steps []string) bool {
	return len(steps) > 0 && (steps[0] == "jobs" || steps[0] == "sentinel" || steps[0] == "job-templates" && len(steps) == 2)
}

// variableItem refuses what JSON would silently alter.
func (c *checker) variableItem(name, value string) {
	if !utf8.ValidString(name) || !utf8.ValidString(value) {
		c.failf("items", "%s is not UTF-8 text; encode binary data first, as with base64", quote(name))
	}
}
