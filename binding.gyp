# "gypfile": false in package.json keeps npm from building this by itself. See scripts/compile.js.
{
  'variables': {
    'shared_flags': ['-O2', '-ffp-contract=off', '-fvisibility=hidden', '-Wall', '-Wextra'],
  },
  'targets': [
    {
      'target_name': 'breakeven',
      'sources': ['<!@(node scripts/list-sources.js)'],
      'include_dirs': ['src', 'node_modules/node-addon-api'],
      'defines': [
        '_GNU_SOURCE',
        'NAPI_VERSION=8',
        'NAPI_CPP_EXCEPTIONS',
        'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
      ],
      'cflags': ['<@(shared_flags)'],
      'cflags!': ['-O3'],
      'cflags_c': ['-std=c11'],
      'cflags_cc!': ['-fno-exceptions'],
      'xcode_settings': {
        'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
        'GCC_OPTIMIZATION_LEVEL': '2',
        'MACOSX_DEPLOYMENT_TARGET': '11.0',
        'OTHER_CFLAGS': ['<@(shared_flags)'],
      },
      'conditions': [
        ['OS=="linux"', {
          'libraries': ['-ldl', '-lm'],
        }],
      ],
    },
  ],
}
