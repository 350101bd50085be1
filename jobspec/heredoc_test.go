package jobspec

import (
	"testing"

	"github.com/shoenig/test/must"
)

func TestBlanksMayFollowAHeredocOpener(t *testing.T) {
	for text, want := range map[string]string{
		"a = <<-EOF  \n  one  \n  two\n  EOF  ":             `{"a":"one  \ntwo\n"}`,
		"a = <<EOF \t\ncat <<END  \nEND\nEOF":               `{"a":"cat <<END  \nEND\n"}`,
		"a = <<EOF\ncat <<-EOF \nEOF\nb = <<X \nx\nX":       `{"a":"cat <<-EOF \n","b":"x\n"}`,
		"# like <<EOF \na = \"<<EOF \" \nb = <<X \nx\nX":    `{"a":"<<EOF ","b":"x\n"}`,
		"a = <<A \n${upper(<<B \nb\nB\n)}${attr.x}\nA":      `{"a":"B\n${attr.x}\n"}`,
		"a = <<A \r\none\r\nA\r\nb = \"${ NOMAD_PORT_b }\"": `{"a":"one\n","b":"${ NOMAD_PORT_b }"}`,
	} {
		must.Eq(t, want, written(t, parse(t, inConfig(text), Options{}), "TaskGroups.Tasks.Config"), must.Sprint(text))
	}
}

func TestBlanksMayFollowAHeredocOpenerInAVarFile(t *testing.T) {
	opts := Options{VarFiles: []VarFile{{Name: "vars", Text: []byte("a = <<EOF \rone\rEOF\r")}}}
	file := parse(t, `variable "a" {}`+"\n"+inConfig("a = var.a"), opts)
	must.Eq(t, `{"a":"one\n"}`, written(t, file, "TaskGroups.Tasks.Config"))
}

func TestStrayCarriageReturnDoesNotEndAComment(t *testing.T) {
	file := parse(t, inConfig("a = 1 # not\rb = 2"), Options{})
	must.Eq(t, `{"a":1}`, written(t, file, "TaskGroups.Tasks.Config"))
}
