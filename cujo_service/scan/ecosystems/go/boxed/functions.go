// Command functions describes the Go files that it is given, as JSON: their functions, their generic types, and the
// text to insert in each so that its waits, its clock and its platform can be changed.
package main

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
)

type function struct {
	Path, Name, Receiver string
	FirstLine, LastLine  int
	IsVariable           bool // it is a variable whose value holds functions
	HasResult            bool
	Parameters           []string
	Constraints          []string // one for each type parameter
}

type insertion struct {
	Offset int
	Text   string
}

var found = struct {
	Functions  []function
	Types      map[string][]string // the constraints of each generic type
	Insertions map[string][]insertion
}{[]function{}, map[string][]string{}, map[string][]insertion{}}

var positions = token.NewFileSet()

var source []byte // of the file that is being read

var waits = map[string]bool{"Sleep": true, "After": true, "AfterFunc": true, "Tick": true, "NewTimer": true, "NewTicker": true}

// each describes the entries of a list of parameters, in which several names may share a type.
func each(list *ast.FieldList, describe func(name string, kind ast.Expr) string) []string {
	described := []string{}
	if list == nil {
		return described
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			described = append(described, describe(name.Name, field.Type))
		}
		if len(field.Names) == 0 {
			described = append(described, describe("", field.Type))
		}
	}
	return described
}

func nameOf(name string, _ ast.Expr) string { return name }

func constraintOf(_ string, kind ast.Expr) string {
	return string(source[offset(kind.Pos()):offset(kind.End())])
}

func offset(position token.Pos) int { return positions.PositionFor(position, false).Offset }

// firstName returns the T of `*T` and of `T[K, V]`.
func firstName(node ast.Node) (name string) {
	ast.Inspect(node, func(inner ast.Node) bool {
		if identifier, ok := inner.(*ast.Ident); ok && name == "" {
			name = identifier.Name
		}
		return name == ""
	})
	return name
}

func holdsFunction(node ast.Node) (holds bool) {
	ast.Inspect(node, func(inner ast.Node) bool {
		_, isFunction := inner.(*ast.FuncLit)
		holds = holds || isFunction
		return !holds
	})
	return holds
}

// placed starts the description of a node. A `//line` comment must not move it.
func placed(path, name string, node ast.Node) function {
	first, last := positions.PositionFor(node.Pos(), false), positions.PositionFor(node.End(), false)
	return function{Path: path, Name: name, FirstLine: first.Line, LastLine: last.Line}
}

func addDeclaration(path string, node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		described := placed(path, node.Name.Name, node)
		described.Parameters = append(each(node.Recv, nameOf), each(node.Type.Params, nameOf)...)
		described.Constraints = each(node.Type.TypeParams, constraintOf)
		described.HasResult = node.Type.Results != nil
		if node.Recv != nil && len(node.Recv.List) > 0 {
			described.Receiver = firstName(node.Recv.List[0].Type)
		}
		isInit := described.Name == "init" && described.Receiver == ""
		if node.Body != nil && described.Name != "_" && !isInit {
			found.Functions = append(found.Functions, described)
		}
		return false
	case *ast.ValueSpec:
		for _, name := range node.Names {
			if name.Name != "_" && holdsFunction(node) {
				described := placed(path, name.Name, node)
				described.IsVariable = true
				found.Functions = append(found.Functions, described)
			}
		}
		return false
	case *ast.TypeSpec:
		found.Types[node.Name.Name] = each(node.TypeParams, constraintOf)
		return false
	}
	return true
}

// member returns the X of `pkg.X`, or nothing.
func member(node ast.Node, pkg string) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if owner, ok := selector.X.(*ast.Ident); ok && owner.Name == pkg && owner.Obj == nil {
			return selector.Sel.Name
		}
	}
	return ""
}

func addInsertions(path string, node ast.Node) bool {
	wrap := func(helper string, inner ast.Node) {
		opening, closing := insertion{offset(inner.Pos()), helper + "("}, insertion{offset(inner.End()), ")"}
		found.Insertions[path] = append(found.Insertions[path], opening, closing)
	}
	if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok == token.CONST {
		return false
	}
	if member(node, "runtime") == "GOOS" {
		wrap("ciPlatform", node)
	}
	if call, ok := node.(*ast.CallExpr); ok {
		if name := member(call.Fun, "time"); name == "Now" {
			wrap("ciDate", call)
		} else if waits[name] && len(call.Args) > 0 {
			wrap("ciShort", call.Args[0])
		}
	}
	return true
}

func main() {
	for _, path := range os.Args[1:] {
		source, _ = os.ReadFile(path)
		if file, problem := parser.ParseFile(positions, path, source, 0); problem == nil {
			ast.Inspect(file, func(node ast.Node) bool { return addDeclaration(path, node) })
			ast.Inspect(file, func(node ast.Node) bool { return addInsertions(path, node) })
		}
	}
	json.NewEncoder(os.Stdout).Encode(found)
}
