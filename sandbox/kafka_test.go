package sandbox_test

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"decant/sandbox"
	"decant/testenv"
)

func TestKafkaKeepsItsTopicsAndAddress(t *testing.T) {
	dataDir := filepath.Join(privateDataDir(t), "with a space, and a comma")
	start := func() (*sandbox.Kafka, testenv.KafkaBroker) {
		started, err := sandbox.StartKafka(t.Context(), sandbox.KafkaOptions{DataDir: dataDir})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, started.Stop()) })
		t.Setenv(testenv.KafkaVariable, started.Address)
		return started, testenv.Kafka(t)
	}
	first, broker := start()
	topic := broker.Topic(t, 1)
	broker.Produce(t, topic, 0, "a", "b")
	if runtime.GOOS == "linux" {
		addresses := listeners(t, first.PID())
		assert.Len(t, addresses, 2)
		for _, address := range addresses {
			assert.Regexp(t, "^0100007F:", address, "not on loopback")
		}
	}
	require.NoError(t, first.Stop())

	second, broker := start()
	assert.Equal(t, first.Address, second.Address)
	broker.AwaitTopic(t, topic, 1)
	assert.EqualValues(t, 2, broker.End(t, topic, 0))
}
