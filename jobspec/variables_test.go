package jobspec

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func varFiles(texts ...string) (files []VarFile) {
	for _, text := range texts {
		files = append(files, VarFile{Name: "vars", Text: []byte(text)})
	}
	return files
}

func TestVariables(t *testing.T) {
	const text = `variable "a" { default = "default" }`
	env := []string{"NOMAD_VAR_a=env", "NOMAD_VAR_other=x", "a=x"}
	for name, c := range map[string]struct {
		declaration string
		opts        Options
		want        string
	}{
		"default":              {text, Options{}, `"default"`},
		"environment":          {text, Options{Env: env}, `"env"`},
		"last file":            {text, Options{Env: env, VarFiles: varFiles(`a = "1"`, `a = "2"`)}, `"2"`},
		"JSON file":            {text, Options{VarFiles: varFiles("\ufeff{\"a\": \"${x}\"}")}, `"${x}"`},
		"last flag":            {text, Options{Env: env, VarFiles: varFiles(`a = "1"`), Vars: []string{"a=x", "a=y=z"}}, `"y=z"`},
		"undeclared, ignored":  {text, Options{Vars: []string{"b=1"}, VarFiles: varFiles("c = 1"), IgnoreUndeclaredVars: true}, `"default"`},
		"untyped flag is text": {`variable "a" {}`, Options{Vars: []string{"a=[1]"}}, `"[1]"`},
		"type of the default":  {`variables { a = 1 }`, Options{Vars: []string{"a=2"}}, `2`},
		"longer list":          {`variables { a = [1] }`, Options{Vars: []string{"a=[1, 2]"}}, `[1,2]`},
		"declared type":        {`variable "a" { type = map(string) }`, Options{Vars: []string{"a={b = 1}"}}, `{"b":"1"}`},
		"optional attribute":   {`variable "a" { type = object({ b = optional(number, 3) }) }`, Options{Vars: []string{"a={}"}}, `{"b":3}`},
	} {
		t.Run(name, func(t *testing.T) {
			file := parse(t, c.declaration+"\n"+inConfig("v = var.a"), c.opts)
			must.Eq(t, c.want, written(t, file, configPath+".v"))
		})
	}
}

func TestVariableFaults(t *testing.T) {
	const size = "variable \"size\" {\ntype = number\nvalidation {\ncondition = var.size > 0\nerror_message = \"Too small.\"\n}\n}\n"
	for want, c := range map[string]struct {
		text string
		opts Options
	}{
		`f:1: variable "size" has no value; give it a default, pass -var size=VALUE or -var-file FILE, or set NOMAD_VAR_size`: {size, Options{}},

		`-var size: variable "size" must be of type number`:                  {size, Options{Vars: []string{"size=big"}}},
		`NOMAD_VAR_size: variable "size" must be of type number`:             {size, Options{Env: []string{"NOMAD_VAR_size=big"}}},
		`vars:2: variable "size" fails the validation at f:3: Too small.`:    {size, Options{VarFiles: varFiles("\nsize = 0")}},
		`-var sise: the job declares no variable "sise" (did you mean "size`: {size, Options{Vars: []string{"sise=1"}}},
		`vars:1: the job declares no variable "other"; add a variable block`: {size, Options{VarFiles: varFiles("other = 1")}},
		`-var size: the value is missing`:                                    {size, Options{Vars: []string{"size"}}},
		`vars:1: invalid JSON`:                                               {size, Options{VarFiles: varFiles("{")}},
		`-var a: variable "a" is of type list(string), so write its value`:   {"variable a { type = list(string) }\n", Options{Vars: []string{"a=x,y"}}},
		`f:2: variable "a" is already declared on line 1`:                    {"variable a {}\nvariables { a = 1 }\n", Options{}},
		`A default must be a constant`:                                       {"variables { a = upper(\"x\") }\n", Options{}},
		`f:2: var.imag is not declared (did you mean "image"?)`:              {"variables { image = 1 }\nlocals { a = var.imag }\n", Options{}},
		`f:1: local.b is not declared`:                                       {"locals { a = local.b }\n", Options{}},
		`f:1: local.a depends on itself: local.a -> local.b -> local.a`:      {"locals { a = local.b }\nlocals { b = [local.a] }\n", Options{}},
	} {
		must.StrContains(t, refusal(t, c.text+inJob(""), c.opts), want)
	}
}

func TestLocalsInAnyOrder(t *testing.T) {
	text := inConfig("v = local.a") + `
locals {
  a = "${local.z}-${local[var.key]}"
  m = [for local in [1] : local][0]
}
locals { z = local["m"] + 1 }
variables { key = "m" }`
	must.Eq(t, `"2-1"`, written(t, parse(t, text, Options{}), configPath+".v"))
}

func TestSourceReproducesTheJob(t *testing.T) {
	text := "variables {\na = 0\nb = 0\nc = 0\n}\n" + inJob("")
	file := parse(t, text, Options{
		Env:      []string{"NOMAD_VAR_a=1", "NOMAD_VAR_b=1", "NOMAD_VAR_secret=1"},
		VarFiles: varFiles("b = 2"),
		Vars:     []string{"c=3"},
	})
	must.Eq(t, &structs.JobSource{
		Text: text, Format: "hcl2", VariableFlags: map[string]string{"a": "1", "c": "3"}, VariableFiles: "b = 2\n",
	}, file.Source())
}

func TestFilesNeedABaseDir(t *testing.T) {
	dir := t.TempDir()
	path := filepath.ToSlash(filepath.Join(dir, "motd"))
	must.NoError(t, os.WriteFile(path, []byte("hi"), 0o600))

	file := parse(t, inConfig(`v = [file("motd"), filebase64("motd"), fileexists("no"), fileset(".", "m*")]`), Options{BaseDir: dir})
	must.Eq(t, `["hi","aGk=",false,["motd"]]`, written(t, file, configPath+".v"))
	must.StrContains(t, refusal(t, inConfig(`v = file(".")`), Options{BaseDir: dir}), "is not a regular file")

	for _, call := range []string{
		`file("` + path + `")`, `filebase64("` + path + `")`, `fileexists("` + path + `")`,
		`fileset(".", "*")`, `abspath(".")`, `pathexpand("~")`,
	} {
		must.StrContains(t, refusal(t, inConfig("v = "+call), Options{}), "filesystem functions are disabled")
	}
}

func TestZeroOptionsReadNoEnvironment(t *testing.T) {
	t.Setenv("NOMAD_VAR_a", "leaked")
	must.StrContains(t, refusal(t, "variable a {}\n"+inJob(""), Options{}), "has no value")
}
