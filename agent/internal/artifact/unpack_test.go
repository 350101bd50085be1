package artifact

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	files "github.com/drover-sched/drover/agent/internal/taskfs/taskfstest"
	"github.com/drover-sched/drover/structs"
)

// bzippedHi is "hi" in bzip2, which Go can only read.
const bzippedHi = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x9a\x89\xb4\x22\x00\x00\x00\x01\x00\x00\x60\x20\x00\x21\x00\x82\xb1\x77\x24\x53\x85\x09\x09\xa8\x9b\x42\x20"

func TestArchives(t *testing.T) {
	entries := []string{"app/bin/run=hi", "app/lib/run->../bin/run"}
	plain := tarOf(t, entries...)
	for name, content := range map[string]string{
		"a.tar": plain, "a.tar.gz": compress(t, "gz", plain), "a.tgz": compress(t, "gz", plain), "a.tar.xz": compress(t, "xz", plain),
		"a.tar.zst": compress(t, "zst", plain), "a.zip": zipOf(t, entries...), "latest?archive=zip": zipOf(t, entries...),
	} {
		mustFetch(t, structs.Artifact{Source: serve(t, content) + "/" + name}, options{
			"web/local/app/bin/run": "hi", "web/local/app/lib/run": "-> ../bin/run",
		})
	}
	for kind, content := range map[string]string{
		"gz": compress(t, "gz", "hi"), "xz": compress(t, "xz", "hi"), "zst": compress(t, "zst", "hi"), "bz2": bzippedHi,
	} {
		mustFetch(t, structs.Artifact{Source: serve(t, content) + "/tool." + kind}, options{"web/local/tool": "hi"})
	}
	mustFetch(t, structs.Artifact{Source: serve(t, plain) + "/a.tar", Options: options{"archive": "false"}}, options{"web/local/a.tar": plain})
}

func TestModesAndHardLinks(t *testing.T) {
	url := serve(t, tarOf(t, "./", "d/", "/d/a=old", "d/a=hi", "b=>d/a")) + "/a.tar"
	config := mustFetch(t, structs.Artifact{Source: url}, options{"web/local/d/a": "hi", "web/local/b": "hi"})
	must.Eq(t, 0o755, files.Stat(t, config.Dirs.Local, "b").Mode())
	must.Eq(t, 0o755|os.ModeDir, files.Stat(t, config.Dirs.Local, "d").Mode())
}

func TestPickingFromAnArchive(t *testing.T) {
	url := serve(t, tarOf(t, "app-1.2/bin/run=hi", "app-1.2/doc=text", "app-1.2/etc/up->../doc", "app-1.2/link->bin")) + "/a.tar"
	mustFetch(t, structs.Artifact{Source: url + "//app-*/bin", Mode: "dir"}, options{"web/local/run": "hi"})
	mustFetch(t, structs.Artifact{Source: url + "//*/doc"}, options{"web/local/doc": "text"})
	mustFetch(t, structs.Artifact{Source: url + "//*/bin", Mode: "file", Destination: "tool"}, options{"web/tool": "hi"})
	for subdir, want := range map[string]string{
		"//none": "0 things", "//*/*": "4 things", "//*/link": "symbolic link", "//*/etc": "could lead out", "//../x": "leaves",
	} {
		mustRefuse(t, structs.Artifact{Source: url + subdir}, Limits{}, want)
	}
	mustRefuse(t, structs.Artifact{Source: url, Mode: "file"}, Limits{}, "needs a single file")
}

func TestNothingLeavesTheFolder(t *testing.T) {
	for want, archives := range map[string][][]string{
		"leads out":        {{"../x=1"}, {`..\x=1`}, {"a/../../x=1"}, {"x=>../download"}},
		"could lead out":   {{"x->/etc/passwd"}, {"x->../secrets"}, {"a->.", "b->a/.."}, {"d/l->..", "d/l/x->.."}, {"d/l->../x", "l=>d/l"}},
		"escapes":          {{"l->..", "l/x=1"}, {"l->..", "x=>l/download"}},
		"a pipe":           {{"p|"}},
		"directories deep": {{strings.Repeat("d/", 200) + "x=1"}},
	} {
		for _, entries := range archives {
			url := serve(t, tarOf(t, append([]string{"good=1"}, entries...)...))
			mustRefuse(t, structs.Artifact{Source: url + "/a.tar"}, Limits{}, want)
		}
	}
	mustRefuse(t, structs.Artifact{Source: serve(t, zipOf(t, "../x=1")) + "/a.zip"}, Limits{}, "leads out")
	mustRefuse(t, structs.Artifact{Source: serve(t, zipOf(t, "x->/etc")) + "/a.zip"}, Limits{}, "could lead out")
}

func TestBombsAndDamage(t *testing.T) {
	zeros := strings.Repeat("0", 2000)
	packed := compress(t, "gz", tarOf(t, "a="+zeros))
	greedy := []byte(compress(t, "xz", "hi"))
	greedy[16] = 40 // the first block's window, at 4 GiB
	binary.LittleEndian.PutUint32(greedy[20:], crc32.ChecksumIEEE(greedy[12:20]))
	for _, c := range []struct{ name, content, want string }{
		{"a.gz", compress(t, "gz", zeros), "limit of 1000 bytes"},
		{"a.zip", zipOf(t, "a="+zeros[:600], "b="+zeros[:600]), "limit of 1000 bytes"},
		{"a.tgz", packed, "limit of 1000 bytes"},
		{"a.tar", tarOf(t, "a=", "b=", "c=", "d="), "limit of 3 files"},
		{"a.tar", tarOf(t, "a/b/c/d="), "limit of 3 files"},
		{"a.xz", string(greedy), "more than 256 MiB of memory"},
		{"a.tgz", "<html>not found</html>", "cannot unpack it as tgz: gzip: invalid header"},
		{"a.zip", "", "not a valid zip"},
	} {
		mustRefuse(t, structs.Artifact{Source: serve(t, c.content) + "/" + c.name}, Limits{MaxUnpackedBytes: 1000, MaxFiles: 3}, c.want)
	}
	mustRefuse(t, structs.Artifact{Source: serve(t, packed[:len(packed)-4]) + "/a.tgz"}, Limits{}, "unexpected EOF")
}

func TestAnArchiveJoinsWhatIsThere(t *testing.T) {
	config := newConfig(t)
	files.Write(t, config.Dirs.Local+"/d/kept", "kept")
	files.Write(t, config.Dirs.Local+"/d/a", "old")
	must.NoError(t, os.Symlink("../../../outside", config.Dirs.Local+"/planted"))
	must.NoError(t, Fetch(t.Context(), structs.Artifact{Source: serve(t, tarOf(t, "d/a=new", "planted/x=1")) + "/a.tar"}, config))
	want := options{"web/local/d/kept": "kept", "web/local/d/a": "new", "web/local/planted/x": "1"}
	must.Eq(t, want, tree(t, config))

	err := Fetch(t.Context(), structs.Artifact{Source: serve(t, tarOf(t, "a=1", "d=file", "z=1")) + "/a.tar"}, config)
	must.ErrorContains(t, err, `"d" is there already`)
	must.Eq(t, want, tree(t, config))

	must.NoError(t, os.Symlink("../../../outside", config.Dirs.Local+"/out"))
	err = Fetch(t.Context(), structs.Artifact{Source: serve(t, "x") + "/x", Destination: "local/out"}, config)
	must.ErrorContains(t, err, "symbolic link on the path leads out")
}
