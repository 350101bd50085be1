// Package doctest tests README.md and docs/: it runs their commands, and checks
// their job files, Go code and links. It has only tests.
//
// Every code block is fenced, and its fence names a language:
//
//	sh            run by bash, in page order, in a directory that has examples/
//	hcl           a whole job file, which must be valid and give no warning
//	hcl in-job    the same for blocks of a job; also in-group and in-task
//	hcl agent     an agent's configuration
//	hcl policy    an ACL policy
//	hcl file      any other file, which one of the page's commands must read
//	go            an excerpt of a Go file
//	json          valid JSON
//	text, yaml    not checked
//
// An hcl block whose first line is a comment such as "# web.nomad.hcl" is saved
// under that name for the page's commands. A command must exit with 0, or with N
// if its line ends in "# exits with N".
//
// An HTML comment on the line before a block says more:
//
//	<!-- not run: REASON -->   the drover commands of this sh block are only parsed
//	<!-- prints: REGEXP -->    the output of this sh block must match
//	<!-- from: PATH -->        the file that has this go block, which must name one
//
// Each page runs in network and PID namespaces of its own, so it can use the
// default ports. It has a dev agent, whose node is n1, unless it has the comment
// <!-- starts its own agents -->. See testdata/prelude.sh. A page that assumes
// more has a script of its own name there, which runs first.
package doctest
