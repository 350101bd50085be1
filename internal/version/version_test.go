package version

import (
	"runtime/debug"
	"testing"

	"github.com/shoenig/test"
)

func TestOnlyAStampOrATagMakesARelease(t *testing.T) {
	for _, c := range []struct{ stamped, module, want string }{
		{"", "", development},
		{"", "(devel)", development},
		{"", "v0.0.0-20260102030405-0123456789ab", development},
		{"", "v1.2.4-0.20260102030405-0123456789ab", development},
		{"", "v1.2.3+dirty", development},
		{"", "v1.2.3", "1.2.3"},
		{"", "v1.2.3-rc.1", "1.2.3-rc.1"},
		{"2.0.0", "v1.2.3", "2.0.0"},
	} {
		info := &debug.BuildInfo{
			Main:     debug.Module{Version: c.module},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: "false"}},
		}
		test.Eq(t, Build{Version: c.want, Revision: "abc"}, describe(c.stamped, info), test.Sprintf("%+v", c))
	}
}
