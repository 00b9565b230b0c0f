package testenv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"decant/testenv"
)

func TestKafkaTakesMessagesAndTransactions(t *testing.T) {
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 2)
	broker.Produce(t, topic, 1, "a", "b")
	broker.Begin(t, topic, 1, "c").Commit(t)
	broker.Begin(t, topic, 1, "d").Abort(t)
	broker.DeleteBefore(t, topic, 1, 2)
	assert.EqualValues(t, 0, broker.End(t, topic, 0))
	assert.EqualValues(t, 6, broker.End(t, topic, 1), "four records and two markers")
}
