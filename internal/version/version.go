// Package version says which release of drover a binary is.
package version

import (
	"regexp"
	"runtime/debug"
	"strings"
)

// development is the version of a build that is not a release.
const development = "0.1.0-dev"

// stamped is set by the linker, in .ci/release.
var stamped string

// pseudoVersion matches what Go makes up for a commit without a tag, or for a changed checkout.
var pseudoVersion = regexp.MustCompile(`\d{14}-[0-9a-f]{12}|\+dirty$`)

// Build describes a binary.
type Build struct {
	Version  string // a semantic version, with no "v"
	Revision string // the commit, if it is known
}

// Current describes the running binary.
func Current() Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return describe(stamped, info)
}

func describe(stamped string, info *debug.BuildInfo) Build {
	build := Build{Version: development}
	if tag, ok := strings.CutPrefix(info.Main.Version, "v"); ok && !pseudoVersion.MatchString(tag) {
		build.Version = tag
	}
	if stamped != "" {
		build.Version = stamped
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Revision = setting.Value
		}
	}
	return build
}
