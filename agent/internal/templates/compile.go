package templates

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/drover-sched/drover/structs"
)

// mainName names the whole text, beside the templates that it defines.
const mainName = "_main"

// The hooks that compile plants in a template. text/template has no limits and
// cannot be interrupted, so the template is made to ask as it goes.
const (
	hookTurn    = "_turn"    // each turn of a loop
	hookEnter   = "_enter"   // the start of a template
	hookLeave   = "_leave"   // and its end
	hookValue   = "_value"   // passes on a value that no function of ours has weighed
	hookOperand = "_operand" // the same, for one that is to be compared
)

var (
	comparisons = []string{"eq", "ne", "lt", "le", "gt", "ge"}
	builtins    = append([]string{"and", "or", "not", "call", "index", "slice", "len"}, comparisons...)
)

// program is a template that is ready to run.
type program struct {
	text  string
	trees map[string]*parse.Tree
	calls map[string]function
}

// Check finds the syntax errors in a template's data, and the functions that are
// unknown or not supported. Each problem's field is relative to the template block.
func Check(t structs.Template) []structs.Problem {
	_, faults := compile(t.Data, t.LeftDelimiter, t.RightDelimiter, library())
	var problems []structs.Problem
	for _, fault := range faults {
		problems = append(problems, structs.Problem{Field: []string{"data"}, Message: fault.Error()})
	}
	return problems
}

func compile(text, left, right string, known map[string]function) (*program, []error) {
	if len(text) > maxFileBytes {
		return nil, []error{limitf("the text is larger than %d MiB", maxFileBytes>>20)}
	}
	p := &program{text: text, trees: map[string]*parse.Tree{}, calls: map[string]function{}}
	tree := parse.New(mainName)
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, left, right, p.trees); err != nil {
		return nil, []error{explain(err)}
	}
	c := compiler{program: p, known: known, faults: map[string]parse.Pos{}}
	for _, tree := range p.trees {
		root := tree.Root
		c.visit(root, 0)
		root.Nodes = slices.Concat([]parse.Node{action(hookEnter, root.Pos)}, root.Nodes, []parse.Node{action(hookLeave, root.Pos)})
	}
	return p, c.errors()
}

type compiler struct {
	*program
	known  map[string]function
	faults map[string]parse.Pos // by the function at fault, where it is first called
}

// tooDeep stands among the faults for nesting beyond the limit.
const tooDeep = ""

// maxFaults bounds the search for likely names.
const maxFaults = 10

func (c *compiler) fault(name string, at parse.Pos) {
	if first, ok := c.faults[name]; !ok || at < first {
		c.faults[name] = at
	}
}

func (c *compiler) errors() []error {
	names := slices.SortedFunc(maps.Keys(c.faults), func(a, b string) int { return cmp.Compare(c.faults[a], c.faults[b]) })
	var errs []error
	for _, name := range names[:min(len(names), maxFaults)] {
		cause := limitf("blocks and parentheses are nested more than %d deep", maxNesting)
		if name != tooDeep {
			cause = whyNot(name, c.known)
		}
		errs = append(errs, lineError{1 + strings.Count(c.text[:c.faults[name]], "\n"), cause})
	}
	return errs
}

func (c *compiler) visit(node parse.Node, depth int) {
	if depth > maxNesting {
		c.fault(tooDeep, node.Position())
		return
	}
	switch n := node.(type) {
	case *parse.ListNode:
		for _, child := range n.Nodes {
			c.visit(child, depth)
		}
	case *parse.ActionNode:
		c.visit(n.Pipe, depth)
	case *parse.IfNode:
		c.branch(&n.BranchNode, depth)
	case *parse.WithNode:
		c.branch(&n.BranchNode, depth)
	case *parse.RangeNode:
		c.branch(&n.BranchNode, depth)
		n.List.Nodes = slices.Insert(n.List.Nodes, 0, parse.Node(action(hookTurn, n.Pos)))
	case *parse.TemplateNode:
		if n.Pipe != nil {
			c.visit(n.Pipe, depth)
		}
	case *parse.ChainNode:
		c.visit(n.Node, depth)
	case *parse.PipeNode:
		c.pipe(n, depth)
	case *parse.IdentifierNode:
		if f, ok := c.known[n.Ident]; ok {
			c.calls[n.Ident] = f
		} else if !slices.Contains(builtins, n.Ident) {
			c.fault(n.Ident, n.Pos)
		}
	}
}

func (c *compiler) branch(n *parse.BranchNode, depth int) {
	c.visit(n.Pipe, depth)
	c.visit(n.List, depth+1)
	if n.ElseList != nil {
		c.visit(n.ElseList, depth+1)
	}
}

func (c *compiler) pipe(n *parse.PipeNode, depth int) {
	var hooked []*parse.CommandNode
	for i, cmd := range n.Cmds {
		for _, arg := range cmd.Args {
			c.visit(arg, depth+1)
		}
		name := ""
		if ident, ok := cmd.Args[0].(*parse.IdentifierNode); ok {
			name = ident.Ident
		}
		if slices.Contains(comparisons, name) {
			hookOperands(cmd)
			if i > 0 {
				hooked = append(hooked, command(hookOperand, cmd.Pos))
			}
		}
		hooked = append(hooked, cmd)
		if _, ours := c.known[name]; !ours {
			hooked = append(hooked, command(hookValue, cmd.Pos))
		}
	}
	n.Cmds = hooked
}

func hookOperands(cmd *parse.CommandNode) {
	for i, arg := range cmd.Args[1:] {
		cmd.Args[i+1] = pipeline(command(hookOperand, arg.Position(), arg))
	}
}

func command(hook string, at parse.Pos, args ...parse.Node) *parse.CommandNode {
	args = append([]parse.Node{parse.NewIdentifier(hook).SetPos(at)}, args...)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: args}
}

func pipeline(cmd *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: cmd.Pos, Cmds: []*parse.CommandNode{cmd}}
}

func action(hook string, at parse.Pos) *parse.ActionNode {
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: at, Pipe: pipeline(command(hook, at))}
}
