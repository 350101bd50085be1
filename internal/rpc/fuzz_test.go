package rpc_test

import (
	"bytes"
	"reflect"
	"runtime/metrics"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

// FuzzDecoder reads its input as a handshake and as a call, with the methods of a real server.
func FuzzDecoder(f *testing.F) {
	whole, err := server.New(server.Config{RPCAddr: "127.0.0.1:0"})
	must.NoError(f, err)
	f.Cleanup(func() { must.NoError(f, whole.Close()) })
	s := (*rpc.Server)(reflect.ValueOf(whole).Elem().FieldByName("rpc").UnsafePointer()) // Embedders are not to have it.

	for _, hello := range []rpc.Hello{{}, {From: "s2"}} {
		opening := bytes.NewBufferString(rpc.Greeting)
		must.NoError(f, rpc.Send(opening, &hello, nil))
		f.Add(opening.Bytes())
		if hello.From == "" {
			must.NoError(f, s.ReadHandshake(opening.Bytes()))
		}
	}
	for _, method := range s.Methods() {
		calls := validCalls(s, method)
		must.SliceNotEmpty(f, calls, must.Sprint("no seed for ", method))
		for _, call := range calls {
			f.Add(call)
		}
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		before := allocated()
		_ = s.ReadHandshake(data)
		if err := s.ReadCall(data); err != nil {
			must.ErrorIs(t, err, structs.ErrInvalid)
		}
		must.Less(t, uint64(8<<20+256*len(data)), allocated()-before)
	})
}

// validCalls returns frames in which every field is set, as a fuzzer is slow to guess their names.
func validCalls(s *rpc.Server, method string) (frames [][]byte) {
	subject := filled(reflect.TypeOf(s.SubjectOf(method)), 0).Interface()
	requests := []any{subject, wrapped(subject, nil)}
	for _, with := range []any{structs.Wait{}, structs.SubmitOptions{}, structs.NodeSpec{}, []structs.AllocReport{}, structs.DrainOptions{}} {
		requests = append(requests, wrapped(subject, filled(reflect.TypeOf(with), 0).Interface()))
	}
	for i, request := range requests {
		frame := rpc.Frame(method, request)
		if s.ReadCall(frame) == nil && (i < 2 || s.ReadCall(rpc.Frame(method, wrapped(subject, 1.5))) != nil) { // Only some have a With.
			frames = append(frames, frame)
		}
	}
	return frames
}

// wrapped returns a struct with the fields of any request that wraps its subject.
func wrapped(subject, with any) any {
	names, values := []string{"Subject", "Request", "With"}, []any{subject, subject, with}
	var fields []reflect.StructField
	for i, value := range values {
		if value != nil {
			fields = append(fields, reflect.StructField{Name: names[i], Type: reflect.TypeOf(value)})
		}
	}
	request := reflect.New(reflect.StructOf(fields)).Elem()
	for i := range fields {
		request.Field(i).Set(reflect.ValueOf(values[i]))
	}
	return request.Interface()
}

func filled(t reflect.Type, depth int) reflect.Value {
	v := reflect.New(t).Elem()
	switch kind := t.Kind(); {
	case depth > 12:
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case kind == reflect.Pointer:
		v.Set(filled(t.Elem(), depth+1).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.Append(v, filled(t.Elem(), depth+1)))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(filled(t.Key(), depth+1), filled(t.Elem(), depth+1))
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if field := v.Field(i); field.CanSet() {
				field.Set(filled(field.Type(), depth+1))
			}
		}
	}
	return v
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
