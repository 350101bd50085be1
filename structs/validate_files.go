package structs

import (
	"encoding/hex"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
)

// files checks what a node puts in a task's folder.
func (c *checker) files(g *Group, t *Task) {
	var destinations seen[string]
	each(c, "template", t.Templates, func(template *Template) {
		c.template(template)
		if template.Destination != "" && destinations.again(template.Destination) {
			c.failf("destination", "another template writes %s; use a different file", quote(template.Destination))
		}
	})
	each(c, "artifact", t.Artifacts, c.artifact)
	each(c, "volume_mount", t.VolumeMounts, func(mount *VolumeMount) { c.volumeMount(g, mount) })
	if t.Identity.File != "" {
		c.Enter("identity")
		c.staysInside("filepath", "task", t.Identity.File)
		c.Leave()
	}
	if t.PayloadFile != "" {
		c.Enter("dispatch_payload")
		c.staysInside("file", "task/local", t.PayloadFile)
		c.Leave()
	}
}

// staysInside checks a path that starts from a folder of the allocation. It
// reads either kind of slash, as the job may run on any system.
func (c *checker) staysInside(field, from, file string) {
	joined := path.Join(from, strings.ReplaceAll(file, `\`, "/"))
	if joined == ".." || strings.HasPrefix(joined, "../") {
		c.failf(field, `%s leaves the allocation's directory; use a path without ".."`, quote(file))
	}
}

func (c *checker) template(t *Template) {
	if t.Source == "" && t.Data == "" {
		c.failf("data", "missing the template's text; give data or source")
	}
	if t.Destination == "" {
		c.failf("destination", `missing a destination; give a file such as "local/app.conf"`)
	}
	c.staysInside("destination", "task", t.Destination)
	if _, err := strconv.ParseUint(t.Perms, 8, 12); err != nil {
		c.failf("perms", `%s is not an octal file mode such as "0644"`, quote(t.Perms))
	}
	atLeast(c, "splay", t.Splay, 0)
	if t.WaitMax != 0 && t.WaitMin > t.WaitMax {
		c.failf("wait", "min of %v is longer than max of %v; swap them", t.WaitMin, t.WaitMax)
	}
	oneOf(c, "change_mode", t.ChangeMode, "restart", "signal", "script", "noop")
	switch {
	case t.ChangeMode == "signal" && t.ChangeSignal == "":
		c.failf("change_signal", `missing a signal; give one such as "SIGHUP"`)
	case t.ChangeMode == "signal" && t.Env:
		c.failf("change_mode", `a signal cannot change a task's environment; use "restart" with env = true`)
	case t.ChangeMode == "script" && (t.ChangeScript == nil || t.ChangeScript.Command == ""):
		c.failf("change_script", `missing a command, which change_mode "script" needs`)
	}
}

func (c *checker) artifact(a *Artifact) {
	if a.Source == "" {
		c.failf("source", "missing a source; give the URL to download")
	}
	oneOf(c, "mode", a.Mode, "any", "file", "dir")
	c.staysInside("destination", "task", a.Destination)
	if sum, ok := a.Options["checksum"]; ok && !strings.Contains(sum, "${") && !isChecksum(sum) {
		c.Enter("options")
		c.failf("checksum", `%s is not "TYPE:HEX" with a whole md5, sha1, sha256 or sha512 digest, nor "file:URL"`, quote(sum))
		c.Leave()
	}
}

var digestBytes = map[string]int{"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64}

func isChecksum(text string) bool {
	text = strings.TrimSpace(text)
	kind, digits, typed := strings.Cut(text, ":")
	if !typed {
		kind, digits = "", text
	}
	digest, err := hex.DecodeString(digits)
	for name, size := range digestBytes {
		if err == nil && len(digest) == size && (!typed || strings.EqualFold(kind, name)) {
			return true
		}
	}
	return kind == "file" && digits != ""
}

func (c *checker) volumeMount(g *Group, m *VolumeMount) {
	if !slices.ContainsFunc(g.Volumes, func(v Volume) bool { return v.Name == m.Volume }) {
		c.undeclared("volume", "volume", m.Volume, len(g.Volumes), func(i int) string { return g.Volumes[i].Name })
	}
	if m.Destination == "" {
		c.failf("destination", `missing a destination; give a directory such as "/data"`)
	}
	oneOf(c, "propagation_mode", m.PropagationMode, "", "private", "host-to-task", "bidirectional")
	oneOf(c, "selinux_label", m.SELinuxLabel, "", "z", "Z")
}

// undeclared reports a name that none of the group's count blocks of a kind has.
func (c *checker) undeclared(field, block, name string, count int, declared func(i int) string) {
	c.failf(field, "the group has no %s %s; add that block%s", block, quote(name), c.hint(name, count, declared))
}

// hint suggests the declared name that is most like one that is not.
func (c *checker) hint(name string, count int, declared func(i int) string) string {
	if c.problems.Len() >= maxHints || len(name) > maxNameBytes {
		return ""
	}
	names := make([]string, count)
	for i := range names {
		names[i] = declared(i)
	}
	return suggest.Hint(name, names)
}

// maxHints bounds the search for likely names, which is slow next to the rest.
const maxHints = 10
