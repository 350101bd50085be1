package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// compileVersion reads a range that a prerelease meets only if the range names one.
func compileVersion(text string) (func(left string) bool, error) {
	bounds, err := version.NewConstraint(text)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a version range such as ">= 1.2, < 2"`, text)
	}
	return func(left string) bool {
		v, err := version.NewVersion(left)
		return err == nil && bounds.Check(v)
	}, nil
}

type semverBound struct {
	operator string
	version  *version.Version
}

var semverClause = regexp.MustCompile(`^\s*(>=|<=|!=|>|<|=)?\s*(.*?)\s*$`)

// compileSemver reads a range that a prerelease meets by its order alone.
func compileSemver(text string) (func(left string) bool, error) {
	var bounds []semverBound
	for clause := range strings.SplitSeq(text, ",") {
		parts := semverClause.FindStringSubmatch(strings.ReplaceAll(clause, "\n", " "))
		v, err := version.NewSemver(parts[2])
		if err != nil {
			return nil, fmt.Errorf(`%q is not a semver range such as ">= 1.2.0, < 2.0.0"`, text)
		}
		bounds = append(bounds, semverBound{parts[1], v})
	}
	return func(left string) bool {
		v, err := version.NewSemver(left)
		return err == nil && !slices.ContainsFunc(bounds, func(b semverBound) bool {
			return !ordered(b.operator, v.Compare(b.version))
		})
	}, nil
}
