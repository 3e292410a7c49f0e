use super::*;

fn score(text: &str, values: &[f64]) -> f64 {
    text.parse::<Formula>().unwrap().score(values)
}

#[test]
fn operators_bind_as_they_do_on_paper() {
    let cases = [
        ("1 + 2 * 3", 7.0),
        ("8 - 3 - 2", 3.0),
        ("8 / 4 * 2", 4.0),
        ("-3 ^ 2", -9.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("2 ^ -1 * 4", 2.0),
        ("1 - -1", 2.0),
        ("1 + 1 >= 2", 1.0),
        ("1e2 + 25e-2 + .5", 100.75),
        ("if(2 < 1, 5, max(1, min(7, sqrt(9))))", 3.0),
    ];
    for (text, value) in cases {
        assert_eq!(score(text, &[]), value, "{text}");
    }
}

#[test]
fn a_feature_named_twice_is_measured_once() {
    let formula: Formula = r#"comments * data.a."b-c" - comments"#.parse().unwrap();
    let features: Vec<_> = formula.mentions().iter().map(|(feature, _)| feature.clone()).collect();
    assert_eq!(features, [Feature::Comments, Feature::Data(vec!["a".into(), "b-c".into()])]);
    assert_eq!(formula.score(&[3.0, 5.0]), 12.0);
}

#[test]
fn what_is_not_a_number_scores_lowest() {
    for text in ["0 / 0", "sqrt(-1)", "ln(0)"] {
        assert_eq!(score(text, &[]), f64::NEG_INFINITY, "{text}");
    }
    assert_eq!(score("1 / 0", &[]), f64::INFINITY);
}

#[test]
fn an_error_has_its_place_and_cause() {
    let deep = "(".repeat(100);
    let cases = [
        ("", "at column 1: expected a number"),
        ("1 + likes", "at column 5: there is no feature \"likes\""),
        ("(1 + 2", "at column 7: expected an operator or \")\", but the formula ends"),
        ("1 + 2)", "at column 6: expected an operator, found \")\""),
        ("2 ** 3", "at column 4: expected a number"),
        ("1 +\n  log(2)", "at line 2, column 3: there is no function \"log\""),
        ("3 * max(1)", "at column 5: max takes 2 arguments, not 1"),
        ("2comments", "at column 1: \"2comments\" is not a number"),
        ("1e999", "at column 1: \"1e999\" is not a number"),
        ("data.é + × 2", "at column 10: expected a number"),
        ("data.\"a", "at column 6: this quote is never closed"),
        ("data.", "at column 6: expected a name"),
        ("1 < 2 < 3", "at column 7: comparisons do not chain"),
        (&deep, "at column 65: nested more than 64 deep"),
    ];
    for (text, start) in cases {
        let error = text.parse::<Formula>().unwrap_err();
        assert!(error.starts_with(start), "{text}: {error}");
    }
}
