package pulsar

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/connectors"
)

func sized(part []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(part))), part...)
}

func delivered(place int64, metadata fields, payload string) frame {
	content := append(sized(metadata), payload...)
	checksum := binary.BigEndian.AppendUint32(bytes.Clone(checksumMagic), crc32.Checksum(content, castagnoli))
	return frame{cmdMessage, fields{}.withBytes(2, position{7, place}.encode()), append(checksum, content...)}
}

func chunk(place int64, uuid string, number, count uint64, payload string) entry {
	return parseEntry(0, delivered(place, fields{}.withText(metaChunkUUID, uuid).withNumber(metaChunkID, number).withNumber(metaChunkCount, count), payload))
}

func TestAnEntryThatCannotBeOpenedIsOneRejectedMessage(t *testing.T) {
	corrupt := delivered(1, nil, "value")
	corrupt.entry[len(corrupt.entry)-1]++
	for want, received := range map[string]frame{
		"checksum is wrong": corrupt,
		"encrypted":         delivered(1, fields{}.withText(metaEncryptionKeys, "key"), "value"),
		"limit of 32 MiB":   delivered(1, fields{}.withNumber(metaCompression, 2).withNumber(metaUncompressedSize, 1<<31), "value"),
		"does not know":     delivered(1, fields{}.withNumber(metaCompression, 9), "value"),
		"damaged":           delivered(1, fields{}.withNumber(metaBatchSize, 2), string(sized(fields{}.withNumber(singleSize, 1)))+"x"),
	} {
		messages := parseEntry(0, received).messages("id")
		require.Len(t, messages, 1, want)
		assert.Contains(t, messages[0].Unreadable, want)
	}
}

func TestChunksJoinHoweverTheyAreInterleaved(t *testing.T) {
	for seed := range uint64(50) {
		entries := []entry{
			chunk(0, "a", 0, 3, "a0"), chunk(1, "a", 1, 3, "a1"), chunk(2, "a", 2, 3, "a2"),
			chunk(3, "b", 0, 2, "b0"), chunk(4, "b", 1, 2, "b1"), parseEntry(0, delivered(5, nil, "whole")),
		}
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
		var j joiner
		parts := map[string]int{}
		for _, e := range entries {
			for _, whole := range j.add(e) {
				parts[string(whole.payload)] = len(whole.parts)
			}
		}
		require.Equal(t, map[string]int{"a0a1a2": 3, "b0b1": 2, "whole": 1}, parts)
		require.Zero(t, j.bytes)
	}
}

func TestAnUnfinishedMessageIsGivenUpByTheTimesOfLaterOnes(t *testing.T) {
	var j joiner
	require.Empty(t, j.add(chunk(0, "a", 1, 2, "second half")))
	after := func(wait time.Duration) entry {
		return parseEntry(0, delivered(1, fields{}.withNumber(metaPublishTime, uint64(wait.Milliseconds())), "later"))
	}
	require.Len(t, j.add(after(chunkPatience)), 1)
	ready := j.add(after(chunkPatience + time.Second))
	require.Len(t, ready, 2)
	assert.Contains(t, ready[0].messages(ready[0].id)[0].Unreadable, "never came")

	j.add(chunk(8, "a", 0, 2, "first half"))
	assert.Equal(t, ready[0].id, j.add(chunk(9, "a", 1, 2, "second half"))[0].id, "the remains of a stored message are known as it")
}

func TestInboxDropsEverythingAfterItHasBeenFull(t *testing.T) {
	box, from := newInbox(30), &consumer{}
	for place := range int64(3) {
		box.put(from, delivered(place, nil, "ten bytes."))
	}
	first, _, _ := box.poll()
	box.put(from, delivered(3, nil, ""))
	second, _, _ := box.poll()
	_, _, err := box.poll()
	assert.Equal(t, []int64{0, 1}, []int64{first.position.entry, second.position.entry})
	assert.ErrorIs(t, err, errOverflow)
}

// mockBroker answers each lookup with a reply of its own, and passes on what each client says first.
func mockBroker(t *testing.T, lookupReply fields) (address string, greetings chan fields) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	greetings = make(chan fields, 10)
	serve := func(conn net.Conn) {
		defer conn.Close()
		for request, err := readFrame(conn, maxFrameBytes); err == nil; request, err = readFrame(conn, maxFrameBytes) {
			if request.command == cmdConnect {
				greetings <- request.body
				_, _ = conn.Write(encodeFrame(cmdConnected, fields{}.withNumber(2, protocolVersion)))
			} else {
				_, _ = conn.Write(encodeFrame(cmdLookupReply, fields(bytes.Clone(lookupReply)).withNumber(4, request.body.number(2))))
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener.Addr().String(), greetings
}

// One standalone broker neither redirects nor proxies.
func TestLookupsFollowRedirectsAndProxies(t *testing.T) {
	owner := func(address string) (*link, error) {
		s := (&explorer{address: address, values: connectors.Values{}}).newSession()
		t.Cleanup(s.close)
		return s.owner(t.Context(), "topic")
	}
	last, _ := mockBroker(t, nil)
	second, _ := mockBroker(t, fields{}.withText(1, "pulsar://"+last).withNumber(3, 1))
	first, _ := mockBroker(t, fields{}.withText(1, "pulsar://"+second).withNumber(3, 0))
	found, err := owner(first)
	require.NoError(t, err)
	assert.Equal(t, last, found.address)

	proxy, greetings := mockBroker(t, fields{}.withText(1, "pulsar://"+last).withNumber(3, 1).withFlag(8, true))
	found, err = owner(proxy)
	require.NoError(t, err)
	assert.Equal(t, proxy, found.address)
	assert.Equal(t, []string{"", last}, []string{(<-greetings).text(6), (<-greetings).text(6)})
}

func FuzzFrame(f *testing.F) {
	for _, metadata := range []fields{
		fields{}.withNumber(metaBatchSize, 1), fields{}.withNumber(metaChunkCount, 2),
		fields{}.withNumber(metaCompression, 1).withNumber(metaUncompressedSize, 9), fields{}.withNumber(metaCompression, 4),
	} {
		command := encodeFrame(cmdMessage, fields{}.withBytes(2, position{1, 2}.encode()))[4:]
		f.Add(sized(bytes.Join([][]byte{command, sized(metadata), sized(fields{}.withNumber(singleSize, 1)), []byte("x")}, nil)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		received, err := readFrame(bytes.NewReader(data), 1<<16)
		if err != nil {
			return
		}
		parseSchema(received.body)
		for _, whole := range new(joiner).add(parseEntry(0, received)) {
			messages := whole.messages(whole.id)
			require.LessOrEqual(t, sizeOf(messages), connectors.MaxMessageBytes)
			require.NotEmpty(t, whole.parts, "an entry that is never acknowledged would block the subscription")
		}
	})
}
