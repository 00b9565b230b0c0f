SELECT playerName, SUM(runs) FROM baseball GROUP BY playerName ORDER BY SUM(runs) DESC LIMIT 10;
SELECT playerName, SUM(runs) FROM baseball WHERE yearID >= 2000 GROUP BY playerName ORDER BY SUM(runs) DESC LIMIT 10;
SELECT yearID, SUM(homeRuns), MAX(homeRuns) FROM baseball WHERE league = 'AL' GROUP BY yearID ORDER BY yearID LIMIT 200;
SELECT teamID, SUM(hits), COUNT(*) FROM baseball WHERE yearID BETWEEN 1990 AND 1999 GROUP BY teamID LIMIT 200;
SELECT yearID, teamID, homeRuns FROM baseball WHERE playerID = 'ruthba01' ORDER BY yearID LIMIT 50;
SELECT playerID, yearID, homeRuns FROM baseball WHERE homeRuns >= 50 OR stolenBases >= 100 ORDER BY playerID, yearID LIMIT 200;
