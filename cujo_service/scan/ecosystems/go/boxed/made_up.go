// The part of a caller that makes up arguments and makes the call; compiled_calls.py says how it is started.
// It may become part of somebody's main package, so its names start with "ci" and it keeps to old syntax.
package main

import (
	ciBytes "bytes"
	ciContext "context"
	ciErrors "errors"
	ciIO "io"
	ciOS "os"
	ciReflect "reflect"
	ciRuntime "runtime"
	ciStrconv "strconv"
	ciStrings "strings"
	ciSyscall "syscall"
	ciTime "time"
	ciUnsafe "unsafe"
)

const (
	ciMaxDepth     = 4
	ciNumber       = 2   // no live process has this id, and 1 is the supervisor's
	ciPatience     = 200 // looks at goroutines that all wait for the outside, 10 ms apart
	ciWaitsForEver = 114
)

// ciMaker makes up values. Lists of functions hold each function and then the kinds of its parameters.
type ciMaker struct {
	texts        map[byte]string
	constructors []interface{}
}

// ciStream is what most interfaces ask for.
type ciStream struct{ *ciStrings.Reader }

func (ciStream) Write(data []byte) (int, error) { return len(data), nil }
func (ciStream) Close() error                   { return nil }
func (ciStream) String() string                 { return "sample" }

func (maker ciMaker) value(kind ciReflect.Type, textKind byte, depth int) ciReflect.Value {
	made := ciReflect.New(kind).Elem()
	if constructed, ok := maker.construct(kind, depth); ok {
		made.Set(constructed)
	} else if depth < ciMaxDepth {
		maker.fill(made, textKind, depth)
	}
	return made
}

func (maker ciMaker) construct(kind ciReflect.Type, depth int) (ciReflect.Value, bool) {
	isNamed := kind.PkgPath() != "" || kind.Kind() == ciReflect.Ptr
	for at := 0; isNamed && depth < 2 && at < len(maker.constructors); at += 2 {
		constructor := ciReflect.ValueOf(maker.constructors[at])
		result := constructor.Type().Out(0)
		if result.AssignableTo(kind) || ciReflect.PtrTo(result) == kind {
			results, ok := maker.call(constructor, maker.constructors[at+1].(string), depth+1)
			if ok && result.AssignableTo(kind) && !results[0].IsZero() {
				return results[0], true
			} else if ok && !result.AssignableTo(kind) {
				pointer := ciReflect.New(result)
				pointer.Elem().Set(results[0])
				return pointer, true
			}
		}
	}
	return ciReflect.Value{}, false
}

func (maker ciMaker) fill(made ciReflect.Value, textKind byte, depth int) {
	kind, text := made.Type(), maker.texts[textKind]
	inner := func(kind ciReflect.Type) ciReflect.Value { return maker.value(kind, textKind, depth+1) }
	switch {
	case kind == ciReflect.TypeOf(ciTime.Second):
		made.SetInt(int64(300 * ciTime.Millisecond))
	case kind == ciReflect.TypeOf(ciOS.ModePerm):
		made.SetUint(0700)
	case kind.Kind() == ciReflect.Bool:
		made.SetBool(true)
	case kind.Kind() <= ciReflect.Float64:
		made.Set(ciReflect.ValueOf(ciNumber).Convert(kind))
	case kind.Kind() == ciReflect.String:
		made.SetString(text)
	case kind.Kind() == ciReflect.Slice && kind.Elem().Kind() == ciReflect.Uint8:
		made.SetBytes([]byte(text))
	case kind.Kind() == ciReflect.Array && kind.Elem() == ciReflect.TypeOf(byte(0)):
		ciReflect.Copy(made, ciReflect.ValueOf(text))
	case kind.Kind() == ciReflect.Slice:
		made.Set(ciReflect.Append(made, inner(kind.Elem())))
	case kind.Kind() == ciReflect.Map:
		made.Set(ciReflect.MakeMap(kind))
		if key := inner(kind.Key()); kind.Key().Kind() == ciReflect.String {
			made.SetMapIndex(key, inner(kind.Elem()))
		}
	case kind.Kind() == ciReflect.Ptr:
		made.Set(inner(kind.Elem()).Addr())
	case kind.Kind() == ciReflect.Chan && kind.Elem().Size() < 1<<16:
		channel := ciReflect.MakeChan(ciReflect.ChanOf(ciReflect.BothDir, kind.Elem()), 8)
		channel.Send(inner(kind.Elem()))
		if kind.ChanDir() == ciReflect.RecvDir {
			channel.Close()
		}
		made.Set(channel.Convert(kind))
	case kind.Kind() == ciReflect.Func:
		made.Set(ciReflect.MakeFunc(kind, func([]ciReflect.Value) []ciReflect.Value { return maker.results(kind) }))
	case kind.Kind() == ciReflect.Interface:
		for _, candidate := range []interface{}{text, ciContext.Background(), ciStream{ciStrings.NewReader(text)}, ciErrors.New(text)} {
			if made.IsNil() && ciReflect.TypeOf(candidate).Implements(kind) {
				made.Set(ciReflect.ValueOf(candidate))
			}
		}
	case kind.Kind() == ciReflect.Struct:
		maker.fillFields(made, depth)
	}
}

// results returns what a made-up function does: no error, and something for all else.
func (maker ciMaker) results(function ciReflect.Type) []ciReflect.Value {
	results := []ciReflect.Value{}
	for at := 0; at < function.NumOut(); at++ {
		if kind := function.Out(at); kind.Name() == "error" {
			results = append(results, ciReflect.Zero(kind))
		} else {
			results = append(results, maker.value(kind, 't', ciMaxDepth-1))
		}
	}
	return results
}

// fillFields leaves alone numbers, flags and errors, which mostly hold a state, and the insides of standard types.
func (maker ciMaker) fillFields(made ciReflect.Value, depth int) {
	isStandard := !ciStrings.Contains(made.Type().PkgPath(), ".") && made.Type().PkgPath() != ciPackage
	for at := 0; at < made.NumField(); at++ {
		field := made.Type().Field(at)
		if field.Type.Kind() > ciReflect.Array && field.Type.Name() != "error" && (field.PkgPath == "" || !isStandard) {
			textKind, name := byte('t'), ciStrings.ToLower(field.Name)
			for ending, kind := range map[string]byte{"url": 'u', "endpoint": 'u', "host": 'h', "addr": 'a', "dir": 'd'} {
				if ciStrings.HasSuffix(name, ending) {
					textKind = kind
				}
			}
			ciOpened(made.Field(at)).Set(maker.value(field.Type, textKind, depth+1))
		}
	}
}

// ciOpened returns a field in a form that can be set and called, though it may be unexported.
func ciOpened(field ciReflect.Value) ciReflect.Value {
	return ciReflect.NewAt(field.Type(), ciUnsafe.Pointer(field.UnsafeAddr())).Elem()
}

// call says whether the function returned, which it does not if it panics.
func (maker ciMaker) call(function ciReflect.Value, kinds string, depth int) (results []ciReflect.Value, ok bool) {
	defer func() { recover() }()
	arguments := []ciReflect.Value{}
	for at := 0; at < function.Type().NumIn(); at++ {
		textKind := byte('t')
		if at < len(kinds) {
			textKind = kinds[at]
		}
		arguments = append(arguments, maker.value(function.Type().In(at), textKind, depth))
	}
	if last := len(arguments) - 1; function.Type().IsVariadic() {
		// Options are rarely needed, and a made-up one often spoils the call.
		if arguments[last].Type().Elem().PkgPath() != "" {
			arguments[last] = ciReflect.Zero(arguments[last].Type())
		}
		return function.CallSlice(arguments), true
	}
	return function.Call(arguments), true
}

// wake calls a function and those that it returns, or the functions in a variable.
func (maker ciMaker) wake(target ciReflect.Value, kinds string, depth int) {
	switch {
	case depth > ciMaxDepth:
	case target.Kind() == ciReflect.Func && !target.IsNil():
		results, ok := maker.call(target, kinds, 0)
		if !ok {
			results, _ = ciMaker{texts: maker.texts}.call(target, kinds, 0)
		}
		for _, result := range results {
			if result.Kind() == ciReflect.Func || (result.Kind() == ciReflect.Interface && result.Elem().Kind() == ciReflect.Func) {
				maker.wake(result, "", depth+2)
			}
		}
	case target.Kind() == ciReflect.Ptr || target.Kind() == ciReflect.Interface:
		maker.wake(target.Elem(), "", depth+1)
	case target.Kind() == ciReflect.Struct:
		copied := ciReflect.New(target.Type()).Elem()
		copied.Set(target)
		for at := 0; at < copied.NumField(); at++ {
			maker.wake(ciOpened(copied.Field(at)), "", depth+1)
		}
	case target.Kind() == ciReflect.Slice || target.Kind() == ciReflect.Array:
		for at := 0; at < target.Len(); at++ {
			maker.wake(target.Index(at), "", depth+1)
		}
	case target.Kind() == ciReflect.Map:
		for _, key := range target.MapKeys() {
			maker.wake(target.MapIndex(key), "", depth+1)
		}
	}
}

// ciIdleness says how much of the patience one look uses up: none while another goroutine works or sleeps, and most
// if they only wait for each other.
func ciIdleness() int {
	stacks := make([]byte, 1<<18)
	idleness := 4
	for _, stack := range ciStrings.Split(string(stacks[:ciRuntime.Stack(stacks, true)]), "\n\n")[1:] {
		state := stack[ciStrings.Index(stack, "[")+1:]
		if ciStrings.HasPrefix(state, "run") || ciStrings.HasPrefix(state, "sleep") {
			return 0
		} else if ciStrings.HasPrefix(state, "IO wait") || ciStrings.HasPrefix(state, "syscall") {
			idleness = 1
		}
	}
	return idleness
}

func ciRun(functions, constructors []interface{}) {
	maker := ciMaker{map[byte]string{}, constructors}
	given, _ := ciIO.ReadAll(ciOS.Stdin)
	for _, entry := range ciBytes.Split(given, []byte{0}) {
		if len(entry) > 0 {
			maker.texts[entry[0]] = string(entry[1:])
		}
	}
	number, _ := ciStrconv.Atoi(ciOS.Getenv("CI_CALL"))
	before, returned := ciRuntime.NumGoroutine(), make(chan bool)
	go func() {
		defer close(returned)
		if number >= 0 {
			maker.wake(ciReflect.ValueOf(functions[2*number]), functions[2*number+1].(string), 0)
		}
	}()
	for idle, isOver := 0, false; !isOver; {
		select {
		case <-returned:
			isOver = true
		case <-ciTime.After(10 * ciTime.Millisecond):
			if ciIdleness() == 4 {
				idle += 4
			}
			if idle >= ciPatience {
				ciOS.Exit(ciWaitsForEver)
			}
		}
	}
	if number < 0 {
		before = 1 // what `init` started gets its time here, and not in every call
	}
	ciRuntime.Gosched()
	for idle, hasSaid := 0, false; idle < ciPatience && ciRuntime.NumGoroutine() > before; idle += ciIdleness() {
		if !hasSaid {
			hasSaid = ciSyscall.Kill(ciOS.Getpid(), ciSyscall.SIGSTOP) == nil
		}
		ciTime.Sleep(10 * ciTime.Millisecond)
	}
	ciOS.Exit(0)
}
