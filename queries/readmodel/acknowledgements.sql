SELECT task, finding, position FROM timeline WHERE kind = 'finding.acknowledged'
