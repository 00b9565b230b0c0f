package main

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"decant/pinot"
)

// The last two read the columns that Decant stores raw and compressed, and Pinot's job with a dictionary.
var queries = []struct{ name, sql string }{
	{"Scan", "SELECT sum(bytes_sent), sum(quantity), sum(duration_ms), max(price) FROM %s"},
	{"Filter", "SELECT count(*), sum(bytes_sent) FROM %s WHERE country = 'DE' AND price > 250 AND status_code = 200"},
	{"Group-by", "SELECT country, device, count(*), sum(bytes_sent) FROM %s GROUP BY country, device ORDER BY country, device LIMIT 1000"},
	{"Scan of free text", "SELECT sum(length(comment)) FROM %s"},
	{"Filter on nearly unique text", "SELECT count(*) FROM %s WHERE url BETWEEN 'https://shop.example.com/products/SKU-00100' AND 'https://shop.example.com/products/SKU-00200'"},
}

// A query is asked of each table for about queryTime, within these numbers of rounds, after the warm-up.
const (
	queryTime                = 2 * time.Second
	warmRounds               = 5
	fewestRounds, mostRounds = 7, 101
	queryTimeout             = time.Minute
)

func queriesAgainstPinot(ctx context.Context, s *session) ([]figure, error) {
	if _, err := s.csvJob(); err != nil {
		return nil, err
	}
	c, err := s.cluster()
	if err != nil {
		return nil, err
	}
	var figures []figure
	for _, query := range queries {
		asker := &asker{cluster: c, sql: query.sql}
		ours, theirs := asker.on(query.name+", Decant's segments", s.ourTable), asker.on(query.name+", Pinot's", s.theirTable)
		var slowest time.Duration
		for range warmRounds {
			slowest = 0
			for _, side := range []contender{theirs, ours} {
				m, err := side.run(ctx)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", side.name, err)
				}
				slowest = max(slowest, m.wall)
			}
		}
		times, err := race(ctx, min(max(int(queryTime/slowest), fewestRounds), mostRounds), ours, theirs)
		if err != nil {
			return nil, err
		}
		figures = append(figures, atMost(query.name, "Pinot's own segments", elapsed(times[ours.name].wall), elapsed(times[theirs.name].wall), 1.1))
	}
	return figures, nil
}

// asker puts one query to several tables, which must all give the first answer.
type asker struct {
	cluster *cluster
	sql     string
	answer  [][]pinot.Value
}

func (a *asker) on(name, table string) contender {
	return contender{name, func(ctx context.Context) (measurement, error) {
		began := time.Now()
		result, err := a.cluster.QueryWith(ctx, fmt.Sprintf(a.sql, table), pinot.QueryOptions{Timeout: queryTimeout})
		m := measurement{wall: time.Since(began)}
		switch {
		case err != nil:
		case result.Cost.Rows == 0:
			err = fmt.Errorf("no row answers %s", a.sql)
		case a.answer == nil:
			a.answer = result.Rows
		case !reflect.DeepEqual(a.answer, result.Rows):
			err = fmt.Errorf("the answer is %v, where it was %v", result.Rows, a.answer)
		}
		return m, err
	}}
}
