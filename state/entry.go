package state

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/drover-sched/drover/internal/codec"
)

// Command is one decision about the state, for [Writer.Apply]. Only the types
// of this package implement it. Their fields are part of the stored format.
type Command interface {
	apply(w *Writer)
}

// commandTypes gives each command its number in the log. Only append to it.
var commandTypes = []Command{
	PutJob{}, PurgeJob{},
	PutNode{}, SetNodeState{}, PurgeNode{},
	PutEvals{}, ApplyPlan{}, SetQueued{},
	ReportAllocs{}, WishAllocs{}, SetFollowup{},
	PutNamespace{}, DeleteNamespace{}, PutNodePool{}, DeleteNodePool{}, SetSchedulerConfig{},
	SetDeploymentStatus{}, PromoteDeployment{}, SetStable{}, SetHealth{},
	SetDrain{}, MarkUnknown{}, SetLaunched{}, Forget{},
	PutVariable{}, DeleteVariable{},
	PutVolume{}, ForgetVolume{}, PutVolumeSnapshot{}, ForgetVolumeSnapshot{}, SetVolumeClaims{},
	PutAnswer{}, ForgetAnswers{},
	PutPolicy{}, DeletePolicy{}, PutRole{}, DeleteRole{}, PutToken{}, DeleteTokens{},
	PutWindow{}, DeleteWindow{}, SetMachines{}, PutOffers{}, SetNodeMaintenance{},
	SetGate{}, SetMoves{}, WaiveShutdownDelay{},
}

var commandNumbers = func() map[reflect.Type]uint8 {
	numbers := map[reflect.Type]uint8{}
	for number, command := range commandTypes {
		numbers[reflect.TypeOf(command)] = uint8(number)
	}
	return numbers
}()

// An entry is its format version (1 byte) and the index of the state that it
// follows (8 bytes), then MessagePack: for each change, a changeHeader and the
// commands that it lists.
const entryHeaderBytes = 9

type changeHeader struct {
	Time     time.Time
	Commands []uint8
}

type change struct {
	time     time.Time
	commands []Command
}

// entryEncoder builds one entry at a time.
type entryEncoder struct {
	data     []byte
	lastSize int // the next is likely to be like it
}

func (e *entryEncoder) add(base uint64, now time.Time, commands []Command) {
	if len(e.data) == 0 {
		e.data = binary.BigEndian.AppendUint64(append(make([]byte, 0, e.lastSize), codec.FormatVersion), base)
	}
	header := changeHeader{Time: now}
	for _, command := range commands {
		number, listed := commandNumbers[reflect.TypeOf(command)]
		if !listed {
			panic(fmt.Sprintf("state: %T is not listed as a command", command))
		}
		header.Commands = append(header.Commands, number)
	}
	e.data = codec.Append(e.data, &header)
	for _, command := range commands {
		e.data = codec.Append(e.data, command)
	}
}

func (e *entryEncoder) take() (entry []byte) {
	entry, e.data, e.lastSize = e.data, nil, len(e.data)
	return entry
}

func checkFormat(what string, version byte) error {
	if version == 0 || version > codec.FormatVersion {
		return fmt.Errorf("%s has format version %d, and this release of drover reads up to %d", what, version, codec.FormatVersion)
	}
	return nil
}

func decodeEntry(decoder *codec.Decoder, entry []byte) (base uint64, changes []change, err error) {
	if len(entry) < entryHeaderBytes {
		return 0, nil, errors.New("a log entry is cut short")
	}
	if err := checkFormat("a log entry", entry[0]); err != nil {
		return 0, nil, err
	}
	for decoder.Reset(entry[entryHeaderBytes:]); decoder.More(); {
		c, err := decodeChange(decoder)
		if err != nil {
			return 0, nil, fmt.Errorf("a log entry cannot be read: %w", err)
		}
		changes = append(changes, c)
	}
	return binary.BigEndian.Uint64(entry[1:]), changes, nil
}

func decodeChange(decoder *codec.Decoder) (change, error) {
	var header changeHeader
	if err := decoder.Decode(&header); err != nil {
		return change{}, err
	}
	c := change{time: header.Time}
	for _, number := range header.Commands {
		if int(number) >= len(commandTypes) {
			return change{}, fmt.Errorf("command %d is unknown to this release of drover", number)
		}
		command := reflect.New(reflect.TypeOf(commandTypes[number]))
		if err := decoder.Decode(command.Interface()); err != nil {
			return change{}, err
		}
		c.commands = append(c.commands, command.Elem().Interface().(Command))
	}
	return c, nil
}
