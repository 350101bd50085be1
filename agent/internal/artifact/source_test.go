package artifact

import (
	"fmt"
	"net/netip"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// Nothing in this file reaches the network.

func TestSources(t *testing.T) {
	for text, want := range map[string]string{
		"https://h/a.zip//sub/?x=1&archive=zip":        "false https://h/a.zip?x=1 sub map[archive:zip]",
		"git::https://h/r//a/b?ref=v1&depth=1":         "true https://h/r a/b map[depth:1 ref:v1]",
		"github.com/me/repo":                           "true https://github.com/me/repo.git  map[]",
		"github.com/me/repo.git/a//b?ref=x":            "true https://github.com/me/repo.git a/b map[ref:x]",
		"git@h.example:me/r.git//sub?sshkey=a+8%3D":    "true ssh://git@h.example/me/r.git sub map[sshkey:a+8=]",
		"git::ssh://git@h:2222/r":                      "true ssh://git@h:2222/r  map[]",
		"https://github.com/me/repo/releases/x.tar.gz": "false https://github.com/me/repo/releases/x.tar.gz  map[]",
	} {
		s, err := parseSource(structs.Artifact{Source: text})
		must.NoError(t, err)
		must.Eq(t, want, fmt.Sprintf("%v %v %v %v", s.git, s.url, s.subdir, s.options))
	}
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]string{
		"s3::https://s3.amazonaws.com/b/k": "S3 or GCS", "b.s3.amazonaws.com/k": "S3 or GCS", "gcs::https://h/k": "S3 or GCS",
		"hg::https://h/r": `cannot fetch over "hg"`, "ftp://h/x": `cannot fetch over "ftp"`, "example.com/x": "not a URL",
		"file:///etc/passwd": "host volume", "git::file:///r": "host volume", "git::/r": "not a URL", "git::ext::sh -c id": "not a URL",
		"git::--upload-pack=x": "not a URL", "git::ssh://-oProxyCommand=x/r": "no valid host",
		"git::https://h/r?ref=--force": "option ref", "git::https://h/r?ref=a:b": "option ref", "git::https://h/r?depth=-1": "option depth",
		"git::https://h/r?sshkey=!": "base64", "git::https://h/r?checksum=x": "no checksum",
		"https://h/x?archive=rar": "option archive", "https://h/x?filename=../x": "option filename", "https://h/x//y": "not one",
	} {
		problems := Check(structs.Artifact{Source: text})
		must.Len(t, 1, problems, must.Sprint(text))
		must.StrContains(t, problems[0].String(), want)
	}
	for _, a := range []structs.Artifact{
		{Source: "${meta.url}"},
		{Source: "https://${meta.host}:${meta.port}/${meta.file}", Mode: "dir", Options: options{"checksum": "${meta.sum}"}},
		{Source: "git::https://h/r?depth=${meta.depth}", Options: options{"ref": "${meta.ref}"}},
	} {
		must.SliceEmpty(t, Check(a))
	}
	must.Eq(t, []structs.Problem{{
		Field:   []string{"options", "checksun"},
		Message: `unknown option; it is sent to the server in the URL's query (did you mean "checksum"?)`,
	}}, Check(structs.Artifact{Source: "https://h/x", Options: options{"checksun": "x"}}))
}

func TestForbiddenAddresses(t *testing.T) {
	for text, want := range map[string]bool{
		"169.254.169.254": true, "169.254.170.2": true, "::ffff:169.254.169.254": true, "64:ff9b::a9fe:a9fe": true,
		"fe80::1%eth0": true, "fd00:ec2::254": true, "100.100.100.200": true,
		"127.0.0.1": false, "10.0.0.1": false, "192.0.2.1": false, "fd00::1": false,
	} {
		must.Eq(t, want, isForbidden(netip.MustParseAddr(text)), must.Sprint(text))
	}
}
